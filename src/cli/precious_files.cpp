#include "cli/precious_files.hpp"

#include <fstream>
#include <optional>
#include <string>

#include "base/names.hpp"
#include "formats/kt.hpp"
#include "formats/magic.hpp"

namespace kerntime {
namespace {

std::optional<std::string> first_bytes(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return std::nullopt;
  std::string start(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  start.resize(static_cast<std::size_t>(file.read(start.data(), std::ssize(start)).gcount()));
  return start;
}

bool is_own_recording(std::string_view start) {
  constexpr std::size_t kHeaderBytes = 100;
  return start.size() >= kHeaderBytes && is_kt_header(start);
}

// By the way each format begins, whatever spaces a formatter may have put in since.
bool is_own_result(std::string start) {
  std::erase_if(start, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  if (start.starts_with(R"({"schema":)")) {
    return starts_with_any(
        std::string_view(start).substr(std::min(start.find_first_not_of("0123456789", 10), start.size())),
        {R"(,"command":)", R"(,"a":)", R"(,"device":)", R"(,"devices":)", R"(,"passed":)", R"(,"results":)"});
  }
  return (start.starts_with("<!DOCTYPEhtml>") && contains(start, "<title>kerntime</title>")) ||
         (start.starts_with(R"({"$schema":)") && contains(start, R"("driver":{"name":"kerntime")")) ||
         starts_with_any(start, {R"({"displayTimeUnit":"ns","schema":)", "BagainstA,", "Nothingcouldbepaired.",
                                 "kerntime'spatchmends", R"({"context":{"executable":"kerntime",)"});
}

}  // namespace

bool holds_a_recording(const std::filesystem::path& file) { return is_own_recording(first_bytes(file).value_or("")); }

bool is_own_or_empty(const std::filesystem::path& file) {
  const std::optional<std::string> start = first_bytes(file);
  return start && (start->empty() || is_own_recording(*start) || is_own_result(*start));
}

std::string_view precious_kind(const std::filesystem::path& file, bool for_a_recording) {
  const std::optional<std::string> start = first_bytes(file);
  if (!start) return "a file that cannot be read";
  const std::string extension = file.extension();
  if (start->starts_with(magic::kSqlite) && !for_a_recording) return "a recording or database";
  if (is_own_or_empty(file)) return "";
  if (start->starts_with(magic::kSqlite)) return "a database that is no recording";
  if (starts_with_any(*start, {"\177ELF", "#!"})) return "a program";
  if (extension == ".nsys-rep" || starts_with_any(*start, {magic::kGzip, magic::kZstd}) ||
      contains_any(*start, {"\"traceEvents\"", "\"deviceProperties\"", "\"ph\""})) {
    return "a profiler's trace or an archive";
  }
  if (is_any_of(extension, {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".py"})) return "source code";
  // Under a name that fits an output, only text of no known form goes, such as an error that was redirected there.
  const std::size_t first = start->find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const bool has_form = start->find('\0') != kNowhere || (first != kNowhere && start->find_first_of("{[<") == first);
  const bool name_fits = is_any_of(extension, {"", ".kt", ".json", ".html", ".sarif"});
  return has_form || !name_fits ? "a file that kerntime did not write" : "";
}

}  // namespace kerntime
