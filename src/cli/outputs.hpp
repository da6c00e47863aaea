// The options that every reporting command shares, and what they do.
#pragma once

#include <algorithm>
#include <cstdio>
#include <optional>
#include <string>

#include "analysis/jobs/ranks.hpp"
#include "analysis/results.hpp"
#include "analysis/suppressions.hpp"
#include "cli/output_file.hpp"
#include "cli/progress_line.hpp"
#include "patch/patch.hpp"
#include "report/html.hpp"

namespace kerntime {

inline constexpr int kBadInput = 2, kFailOnMet = 3, kInterrupted = 130;

enum class Format : std::uint8_t { json, html, sarif, perfetto, markdown, patch, google_benchmark };

// Where each format goes: nowhere if its name is empty, and in the text report's place if it is "-".
struct OutputNames {
  std::string json, html, sarif, perfetto, markdown, patch, google_benchmark;

  // In the order of Format.
  [[nodiscard]] std::vector<std::string> files() const {
    return {json, html, sarif, perfetto, markdown, patch, google_benchmark};
  }
  [[nodiscard]] bool replace_text() const { return std::ranges::count(files(), "-") != 0; }
};

// Sends results to a stream as text, and in each other format to where its option says.
class ReportWriter {
 public:
  // Throws an Error if a file could not be written, or if two formats would take the text's place.
  ReportWriter(const OutputNames& names, std::FILE* stream);
  ReportWriter(const std::string& json, std::FILE* stream) : ReportWriter(OutputNames{json}, stream) {}

  void write(const std::function<std::string(bool colour)>& text,
             const std::function<std::string(Format)>& other) const;

  void omit_text() { omits_text_ = true; }
  [[nodiscard]] bool writes_to(const std::FILE* stream) const { return stream_ == stream; }

  // For work that counts towards showing progress.
  [[nodiscard]] ProgressLine::Step step(std::string activity) const;

  // Prints a line of ours on stderr, unless it would land among another format.
  void remark(std::string_view line) const;

  // For a command that has only text and JSON.
  template <class Results>
  void write(const Results& results) const {
    write([&](bool colour) { return to_text(results, colour); }, [&](Format) { return to_json(results); });
  }

  // For bench, tune, compare and study.
  template <class Results>
  void write(std::string_view command, const Results& results, const std::function<std::string()>& patch = {}) const {
    write([&](bool colour) { return to_text(results, colour); },
          [&](Format format) {
            if (format == Format::patch) return patch();
            if constexpr (requires { to_markdown(results); }) {
              if (format == Format::markdown) return to_markdown(results);
            }
            if constexpr (requires { to_google_benchmark(results); }) {
              if (format == Format::google_benchmark) return to_google_benchmark(results);
            }
            const std::string json = to_json(results);
            return format == Format::html ? timings_to_html(command, json, to_text(results, false)) : json;
          });
  }

 private:
  // Whether a line of ours on stderr would land among another format, or come from every rank of a job.
  [[nodiscard]] bool needs_quiet_stderr() const;

  std::FILE* stream_;
  mutable ProgressLine progress_;
  bool omits_text_ = false;
  std::optional<Format> in_place_of_text_;
  std::vector<std::pair<Format, OutputFile>> files_;
};

// Throws an Error if a source has changed since the run.
std::string text_of(const Patch& patch);

struct OutputOptions : OutputNames {
  std::string fail_on, suppress;
  bool all = false;
  std::vector<std::string> mine;
};

class Outputs {
 public:
  // Throws an Error if a file could not be read or written. `stream` takes the text report, or what replaces it.
  Outputs(OutputOptions options, std::FILE* stream);

  [[nodiscard]] ProgressLine::Step step(std::string activity) const { return writer_.step(std::move(activity)); }

  // The recordings must last until the results are written.
  Results analyse(std::span<const Recording> recordings, std::span<const Member> members = {});

  void omit_text() { writer_.omit_text(); }
  [[nodiscard]] std::span<const Suppression> suppressions() const { return suppressions_; }

  // Returns the exit status that the results call for.
  int write(Results& results) const;

 private:
  [[nodiscard]] std::string in_format(Format format, const Results& results, const Repository& repository,
                                      const Patch& patch) const;

  OutputOptions options_;
  ReportWriter writer_;
  std::vector<Suppression> suppressions_;
  std::span<const Recording> recordings_;
  std::vector<Lanes> timelines_;  // one for each process, if an output draws them
};

// Gives the status of `finish`, or prints its Error and gives 2. A status of the program's own comes before either.
int unless_program_failed(int own_status, const std::function<int()>& finish);

// Whether it can take escape codes.
bool is_terminal(std::FILE* stream);

// Prints one line of our own on stderr, such as the one that a failure gets.
void print_line(std::string_view message);

}  // namespace kerntime
