#include "cli/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "report/json.hpp"
#include "report/page.hpp"
#include "report/terminal.hpp"
#include "trace/error.hpp"
#include "wire/environment.hpp"

namespace kerntime {
namespace {

bool wants_colour(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && wire::variable("NO_COLOR").empty() && wire::variable("TERM") != "dumb";
}

}  // namespace

Outputs::Outputs(OutputOptions options, std::FILE* stream) : options_(std::move(options)), stream_(stream) {
  if (!options_.json.empty() && options_.json != "-") json_.emplace(options_.json, OutputFile::Holds::results);
  if (options_.suppress.empty()) return;
  std::ifstream file(options_.suppress, std::ios::binary);
  std::error_code ignored;
  if (!file || std::filesystem::is_directory(options_.suppress, ignored)) {
    throw Error(fmt::format("cannot read {}: {}", options_.suppress, std::strerror(file ? EISDIR : errno)));
  }
  suppressions_ = parse_suppressions((std::ostringstream() << file.rdbuf()).str(), options_.suppress);
}

int Outputs::write(const Results& results) const {
  const std::string text = options_.json == "-" ? to_json(results) : to_text(results, wants_colour(stream_));
  const bool printed = std::fwrite(text.data(), 1, text.size(), stream_) == text.size() && std::fflush(stream_) == 0;
  const int error = errno;
  if (json_) json_->write(to_json(results));
  if (!printed && error != EPIPE) throw Error(fmt::format("cannot write the report: {}", std::strerror(error)));

  if (options_.fail_on.empty()) return 0;
  const Severity mildest = options_.fail_on == "error" ? Severity::error : Severity::warning;
  const auto fails = [&](const Finding& finding) { return finding.rule.severity <= mildest; };
  return std::ranges::any_of(results.findings, fails) ? kFailOnMet : 0;
}

void print_line(std::string_view message) {
  Page line(false);
  line.add("kerntime: ").add(message).end_line();
  std::fputs(line.text().c_str(), stderr);
}

}  // namespace kerntime
