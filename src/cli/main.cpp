#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "trace/error.hpp"
#include "trace/names.hpp"

namespace kerntime {
namespace {

void add_output_options(CLI::App& command, OutputOptions& options) {
  command.add_option("--json", options.json, "Also write the results as JSON; - puts them in the report's place")
      ->type_name("FILE");
  command.add_option("--fail-on", options.fail_on, "Exit with status 3 on a finding of this severity or worse")
      ->check(CLI::IsMember({"error", "warning"}))
      ->option_text("error|warning");
  command
      .add_option("--suppress", options.suppress, "Leave out the findings that this file lists, as RULE PLACE lines")
      ->type_name("FILE");
}

// Slips that the parser would explain badly, or take for something else.
void refuse_slips(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return;
  const std::string& first = arguments.front();
  if (!first.starts_with('-') && first != "run" && first != "report") {
    const std::string meant = first.ends_with(".kt") ? "report " + first
                              : contains(first, "/") ? "run -- " + first
                                                     : "--help";
    throw Error(fmt::format("{} is not a command. Try kerntime {}", first, meant));
  }
  for (auto at = arguments.begin() + 1; at != arguments.end(); ++at) {
    if (first == "run" && !at->starts_with('-')) return;  // the program, with no -- before it
    if (first == "report" && is_any_of(*at, {"--watch-memory", "--try-fixes"})) {
      throw Error(fmt::format("{0} has to run the program: kerntime run {0} -- ./program", *at));
    }
    if (!is_any_of(*at, {"--json", "--suppress", "--fail-on", "-o", "--output"})) continue;
    if (const std::string& option = *at; ++at == arguments.end() || at->starts_with("--")) {
      throw Error(
          fmt::format("{} needs {} after it", option, option == "--fail-on" ? "error or warning" : "a file name"));
    }
  }
}

int dispatch(std::vector<std::string> arguments) {
  CLI::App app("kerntime names the timing and waiting mistakes in a CUDA program.", "kerntime");
  app.set_version_flag("--version", "kerntime " KERNTIME_VERSION);
  app.footer("Example:\n  nvcc -g replace.cu -o replace && kerntime run -- ./replace");

  RunOptions run;
  CLI::App& run_app = *app.add_subcommand("run", "Run a program, unmodified, and report on it");
  run_app.add_option("-o,--output", run.recording, "Keep the recording in this file, or in a new file in this folder")
      ->type_name("FILE.kt|DIR");
  run_app.add_flag("--watch-memory", run.watch_memory,
                   "Catch host accesses to pinned and managed memory that come too early");
  run_app.add_flag("--try-fixes", run.try_fixes, "Test the fixes by running the program several more times");
  add_output_options(run_app, run.outputs);
  run_app.add_option("PROGRAM", run.command, "The program and its arguments, after --")->type_name("");
  run_app.positionals_at_end();
  run_app.footer(
      "The report goes to stderr.\n\nExample:\n  kerntime run -o replace.kt --fail-on error -- ./replace 1000000");

  ReportOptions report;
  CLI::App& report_app = *app.add_subcommand("report", "Report on recordings; needs no GPU");
  report_app.add_option("FILE", report.inputs, "Recordings, or folders of them")->required()->type_name("");
  add_output_options(report_app, report.outputs);
  report_app.footer("Example:\n  kerntime report replace.kt --json findings.json");

  // The parser never sees the program's arguments, so it cannot take any for its own.
  std::vector<std::string> program;
  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end() && arguments.front() == "run") {
    program.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  refuse_slips(arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error(std::string(error.what()) + ". See kerntime --help");
  }

  if (report_app.parsed()) return report_command(report);
  if (!run_app.parsed()) throw Error("give a command: run or report. See kerntime --help");
  if (!program.empty() && !run.command.empty())
    throw Error(run.command.front() + " stands before --, where only options belong");
  if (!program.empty()) run.command = program;
  if (run.command.empty()) throw Error("give the program to run: kerntime run -- ./program");
  return run_command(run);
}

}  // namespace
}  // namespace kerntime

int main(int argc, char** argv) {
  try {
    return kerntime::dispatch({argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    kerntime::print_line("out of memory");
  } catch (const std::exception& error) {
    kerntime::print_line(error.what());
  }
  return kerntime::kBadInput;
}
