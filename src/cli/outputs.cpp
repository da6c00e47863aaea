#include "cli/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "analysis/analyse.hpp"
#include "analysis/facts.hpp"
#include "analysis/notes.hpp"
#include "base/command_line.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/words.hpp"
#include "report/json.hpp"
#include "report/page.hpp"
#include "report/perfetto.hpp"
#include "report/sarif.hpp"
#include "report/sentences/sentences.hpp"
#include "report/terminal.hpp"
#include "wire/environment.hpp"

namespace kerntime {

ReportWriter::ReportWriter(const OutputNames& names, std::FILE* stream) : stream_(stream) {
  constexpr std::array kOptions = {"--json",     "--html",  "--sarif",           "--perfetto",
                                   "--markdown", "--patch", "--google-benchmark"};
  const std::vector<std::string> files = names.files();
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i] == "-" && in_place_of_text_) {
      throw Error(fmt::format("{} and {} cannot both be -", kOptions.at(static_cast<std::size_t>(*in_place_of_text_)),
                              kOptions.at(i)));
    }
    if (files[i] == "-") {
      in_place_of_text_ = static_cast<Format>(i);
    } else if (!files[i].empty()) {
      files_.emplace_back(static_cast<Format>(i), OutputFile(files[i], OutputFile::Holds::results));
    }
  }
}

void ReportWriter::write(const std::function<std::string(bool)>& text,
                         const std::function<std::string(Format)>& other) const {
  const std::string report = in_place_of_text_ ? other(*in_place_of_text_)
                             : omits_text_     ? ""
                                               : text(is_terminal(stream_) && wire::variable("NO_COLOR").empty());
  const bool printed =
      std::fwrite(report.data(), 1, report.size(), stream_) == report.size() && std::fflush(stream_) == 0;
  const int error = errno;
  std::exception_ptr failure;  // one file that cannot be written does not cost the others
  for (const auto& [format, file] : files_) {
    try {
      file.write(other(format));
    } catch (const Error& later) {
      if (failure) print_line(later.what());
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  if (!printed && error != EPIPE) throw Error(fmt::format("cannot write the report: {}", std::strerror(error)));
}

bool ReportWriter::needs_quiet_stderr() const {
  if (omits_text_) return true;
  if (is_terminal(stderr)) return false;  // there, the line is wiped
  const bool joined = stream_ == stderr || is_open_as(fmt::format("/proc/self/fd/{}", fileno(stream_)), STDERR_FILENO);
  return (in_place_of_text_ && joined) ||
         std::ranges::any_of(files_, [](const auto& each) { return each.second.shares_file_with(STDERR_FILENO); });
}

void ReportWriter::remark(std::string_view line) const {
  if (!needs_quiet_stderr()) print_line(line);
}

ProgressLine::Step ReportWriter::step(std::string activity) const {
  return needs_quiet_stderr() ? ProgressLine::Step() : progress_.step(std::move(activity), is_terminal(stderr));
}

Outputs::Outputs(OutputOptions options, std::FILE* stream) : options_(std::move(options)), writer_(options_, stream) {
  if (options_.suppress.empty()) return;
  std::string text;
  try {
    text = read_file(options_.suppress, limits::kTextFile);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", options_.suppress, error.what()));
  }
  suppressions_ = parse_suppressions(text, options_.suppress);
}

Results Outputs::analyse(std::span<const Recording> recordings, std::span<const Member> members) {
  timelines_.clear();
  recordings_ = recordings;
  std::size_t calls = 0;
  std::size_t calls_done = 0;
  for (const Recording& recording : recordings) {
    for (const Trace& trace : recording.processes) calls += trace.calls.size();
  }
  const ProgressLine::Step analysing = step("analysing " + counted(calls, "call"));
  const auto after_process = [&](const Facts& facts) {
    if (!options_.html.empty() || !options_.perfetto.empty()) timelines_.push_back(lay_out(facts));
    analysing.reach(calls_done += facts.trace.calls.size(), calls);
  };
  Results results = kerntime::analyse(recordings, suppressions_, after_process, members);
  results.command = without_secrets(results.command);  // an older kerntime recorded them
  return results;
}

std::string text_of(const Patch& patch) {
  if (patch.changed_file.empty()) return patch.text;
  throw Error(fmt::format("no patch was written, since {} has changed since the run. Run the program again",
                          patch.changed_file));
}

std::string Outputs::in_format(Format format, const Results& results, const Repository& repository,
                               const Patch& patch) const {
  const ProgressLine::Step writing = step("writing the results");
  switch (format) {
    case Format::html: return to_html(results, timelines_);
    case Format::sarif: return to_sarif(results, repository, KERNTIME_VERSION);
    case Format::perfetto: return to_perfetto(results, timelines_);
    case Format::patch: return text_of(patch);
    default: return to_json(results);
  }
}

int Outputs::write(Results& results) const {
  std::error_code ignored;  // a working folder that has been removed holds no repository
  const Repository repository(std::filesystem::current_path(ignored));
  const bool wants_patch = !options_.patch.empty();
  const Patch patch =
      wants_patch || !options_.sarif.empty() ? write_patch(results, recordings_, repository, wants_patch) : Patch();
  writer_.write([&](bool colour) { return to_text(results, colour, options_.all ? Length::full : Length::brief); },
                [&](Format format) { return in_format(format, results, repository, patch); });
  if (wants_patch && !options_.replace_text() && !results.findings.empty()) {
    writer_.remark(fmt::format(
        "{} mends {} of {}.{}{}", options_.patch, patch.mended, counted(results.findings.size(), "finding"),
        patch.mended != results.findings.size() ? " Its first lines say what it leaves, and why." : "",
        patch.mended != 0 ? " To make the changes, give it to git apply in the checkout's top folder." : ""));
  }
  if (options_.fail_on.empty()) return 0;
  const Severity mildest = options_.fail_on == "error" ? Severity::error : Severity::warning;
  const auto fails = [&](const Finding& finding) { return finding.severity <= mildest; };
  if (std::ranges::any_of(results.findings, fails)) return kFailOnMet;
  const RunNote* unchecked = unchecked_part(results);
  if (unchecked == nullptr) return 0;
  // A format that takes the text's place on stderr must stay whole, and has the note.
  if (!options_.replace_text() || !writer_.writes_to(stderr))
    print_line("--fail-on cannot pass a run that was checked only in part. " + sentence_of(*unchecked, results));
  return kBadInput;
}

int unless_program_failed(int own_status, const std::function<int()>& finish) {
  int status = kBadInput;
  try {
    status = finish();
  } catch (const Error& error) {
    print_line(error.what());
  }
  return own_status != 0 ? own_status : status;
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0 && wire::variable("TERM") != "dumb"; }

void print_line(std::string_view message) {
  Page line(false);
  line.add("kerntime: ").add(without_secrets(message)).end_line();
  std::fputs(line.text().c_str(), stderr);
}

}  // namespace kerntime
