#include "cli/job_files.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>

#include "formats/json/text.hpp"
#include "runner/logs/collect.hpp"
#include "trace/job.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789", kRank = "-rank", kOf = "of";

// Takes it off the start of `text`.
std::optional<std::int32_t> take_count(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return count_in(digits);
}

bool take_past(std::string_view& text, std::string_view word) {
  const std::size_t at = text.find(word);
  if (at != std::string_view::npos) text.remove_prefix(at + word.size());
  return at != std::string_view::npos;
}

Member member_in_name(std::string_view name) {
  while (take_past(name, kRank)) {
    const std::optional<std::int32_t> rank = take_count(name);
    if (!rank || !name.starts_with(kOf)) continue;
    name.remove_prefix(kOf.size());
    if (const std::optional<std::int32_t> size = take_count(name); size > rank) return {rank, size};
  }
  return {};
}

// PyTorch writes it ahead of the events.
std::optional<std::int32_t> world_size_in(const fs::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return std::nullopt;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  std::string head(1U << 16U, '\0');
  if (!file || gzread(file.get(), head.data(), static_cast<unsigned>(head.size())) <= 0) return std::nullopt;
  std::string_view text = head;
  if (!take_past(text, R"("distributedInfo")") || !take_past(text, ":")) return std::nullopt;
  text = json::after_space(text);
  if (const json::Extent extent = json::extent_of(text); extent.kind == json::Extent::Kind::whole)
    text = text.substr(0, extent.length);
  if (!take_past(text, R"("world_size")") || !take_past(text, ":")) return std::nullopt;
  text = json::after_space(text);
  return take_count(text);
}

}  // namespace

std::string recording_stem(const Member& member) {
  std::string stem = host_name();
  if (member.rank) stem += fmt::format("{}{}", kRank, *member.rank);
  if (member.rank && member.size) stem += fmt::format("{}{}", kOf, *member.size);
  return fmt::format("{}-{}", stem, getpid());
}

std::string name_for_rank(const std::string& name, std::int32_t rank) {
  std::error_code ignored;
  if (name.empty() || name == "-" || name.starts_with("/dev/") || fs::is_other(name, ignored) ||
      fs::is_directory(name, ignored)) {
    return name;
  }
  fs::path path = name;
  const std::string stem = path.stem();
  const std::string_view to_last_digit = std::string_view(stem).substr(0, stem.find_last_of(kDigits) + 1);
  if (count_in(to_last_digit.substr(to_last_digit.find_last_not_of(kDigits) + 1)) == rank) return name;
  return path.replace_extension(fmt::format(".rank{}{}", rank, path.extension().string()));
}

Member member_of(const fs::path& file, const Recording& recording) {
  if (!recording.source) return member_in_name(file.filename().native());
  const bool has_rank = !recording.processes.empty() && recording.processes.front().rank;
  return {.size = has_rank ? world_size_in(file) : std::nullopt};
}

}  // namespace kerntime
