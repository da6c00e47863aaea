#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/names.hpp"
#include "cli/commands.hpp"

namespace kerntime {
namespace {

void add_json_option(CLI::App& command, std::string& file) {
  command.add_option("--json", file, "Also write the results as JSON; - puts them in the report's place")
      ->type_name("FILE");
}

void add_json_and_html_options(CLI::App& command, OutputNames& names) {
  add_json_option(command, names.json);
  command.add_option("--html", names.html, "Also write a page to explore in a browser, which needs no network")
      ->type_name("FILE");
}

void add_output_options(CLI::App& command, OutputOptions& options) {
  command.add_flag("--all", options.all, "Give the text report's lists at length, and at any width");
  add_json_and_html_options(command, options);
  command.add_option("--sarif", options.sarif, "Also write the findings as SARIF, for a pull request")
      ->type_name("FILE");
  command.add_option("--perfetto", options.perfetto, "Also write the timeline as a JSON trace for Perfetto")
      ->type_name("FILE");
  command.add_option("--patch", options.patch, "Also write the fixes that are safe local edits, for git apply")
      ->type_name("FILE");
  command
      .add_option("--fail-on", options.fail_on,
                  "Exit with status 3 on a finding of this severity or worse, and 2 on an incomplete run")
      ->check(CLI::IsMember({"error", "warning"}))
      ->option_text("error|warning");
  command
      .add_option("--suppress", options.suppress, "Leave out the findings that this file lists, as RULE PLACE lines")
      ->type_name("FILE");
  command
      .add_option("--mine", options.mine, "Count this installed package or folder as your own code; may be repeated")
      ->allow_extra_args(false)
      ->option_text("PACKAGE|FOLDER");
}

void add_program(CLI::App& command, std::vector<std::string>& program) {
  command.add_option("PROGRAM", program, "The program and its arguments, after --")->type_name("");
  command.positionals_at_end();
}

void add_number(CLI::App& command, const char* name, double& value, const char* unit, const char* help, double below,
                double least = 0) {
  const auto check = [below, least](const std::string& text) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    const bool good = !text.empty() && *end == '\0' && number >= least && number < below;
    return good ? "" : fmt::format("{} is not a number from {:g} to below {:.0f}", text, least, below);
  };
  const std::string words = value >= least ? fmt::format("{} (default: {:g})", help, value) : help;
  command.add_option(name, value, words)->check(check)->option_text(unit);
}

void add_window_options(CLI::App& command, RunOptions& options) {
  add_number(command, "--delay", options.delay, "SECONDS", "Record nothing until this long after the start", 1e8);
  add_number(command, "--duration", options.duration, "SECONDS",
             "Record for this long, then report while the program goes on", 1e8, 0.001);
  command.add_flag("--profiler-calls", options.profiler_calls, "Record from cudaProfilerStart to cudaProfilerStop");
  command.add_option("--range", options.range, "Record the first NVTX range of this name")
      ->type_name("NAME")
      ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; })
      ->excludes("--profiler-calls");
  add_number(command, "--max-size", options.max_size, "MB", "Stop recording a process when its logs reach this size",
             1e9, 1);
}

void add_timing_options(CLI::App& command, TimingOptions& options, const char* default_kernels) {
  command
      .add_option("--kernel", options.kernel,
                  fmt::format("The kernels whose name has a match (default: {})", default_kernels))
      ->type_name("REGEX");
  command.add_flag("--warm", options.warm, "Do not empty the L2 cache before each sample");
  add_number(command, "--budget", options.budget, "SECONDS", "The most time to spend measuring", 1e6);
  add_json_and_html_options(command, options.outputs);
}

void add_rate_options(CLI::App& command, measure::Workload& work) {
  add_number(command, "--bytes", work.bytes, "N", "What one launch reads and writes, for its rate", 1e18, 1);
  add_number(command, "--flops", work.flops, "N", "The arithmetic of one launch, with a multiply-add as two", 1e18, 1);
  for (const char* name : {"--bytes", "--flops"}) command.get_option(name)->needs("--kernel");
  command
      .add_option_function<std::string>(
          "--arithmetic", [&work](const std::string& name) { work.arithmetic = measure::arithmetic_named(name); },
          fmt::format("Its type, for the peak: {}", measure::kArithmeticNames))
      ->check([](const std::string& name) {
        return measure::arithmetic_named(name) ? "" : fmt::format("{} is not {}", name, measure::kArithmeticNames);
      })
      ->type_name("TYPE")
      ->needs("--flops");
}

void add_counters_flag(CLI::App& command, TimingOptions& options) {
  command.add_flag("--counters", options.counters, "Also read the GPU's counters, and say what bounds each kernel");
}

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command = *app.add_subcommand("run", "Run a program, unmodified, and report on it");
  command
      .add_option("-o,--output", options.recording,
                  "Keep the recording in this file, or in this folder, as a new file for each rank")
      ->type_name("FILE.kt|DIR");
  command.add_flag("--graph-nodes", options.graph_nodes, "Time each kernel of a large graph, which slows the graph");
  command.add_flag("--no-samples", options.no_samples, "Take no samples of the host's stacks");
  command.add_flag("--watch-memory", options.watch_memory,
                   "Catch host accesses to pinned and managed memory that come too early");
  command.add_flag("--try-fixes", options.try_fixes, "Test the fixes by running the program several more times");
  add_window_options(command, options);
  add_output_options(command, options.outputs);
  add_program(command, options.command);
  return *command.footer(
      "The report goes to stderr.\n\nExamples:\n  kerntime run -o replace.kt --fail-on error -- ./replace 1000000\n"
      "  kerntime run --delay 600 --duration 20 -- python train.py\n"
      "  mpirun -n 8 kerntime run -o job/ -- ./solver");
}

CLI::App& add_report(CLI::App& app, ReportOptions& options) {
  CLI::App& command =
      *app.add_subcommand("report", "Report on recordings, or on other profilers' traces; needs no GPU");
  command
      .add_option(
          "FILE", options.inputs,
          "Recordings, PyTorch profiler JSON (plain or gzip), Nsight Systems .sqlite or .nsys-rep, or folders of them")
      ->type_name("");
  add_output_options(command, options.outputs);
  return *command.footer(
      "With no FILE, it recovers the logs of a kerntime that was killed.\n\nExample:\n"
      "  kerntime report replace.kt --json findings.json");
}

CLI::App& add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App& command = options.tunes
                          ? *app.add_subcommand("tune", "Find faster block and grid shapes for a program's kernels")
                          : *app.add_subcommand("bench", "Give the true time of a program's kernels");
  add_timing_options(command, options, "those with most of the GPU time");
  if (!options.tunes) {
    add_counters_flag(command, options);
    add_rate_options(command, options.work);
    command.add_flag("--sustained", options.sustained,
                     "Give each time after a second without a pause, which the power limit may lengthen");
  } else {
    add_number(command, "--tolerance", options.tolerance, "SHARE",
               "How far floating-point outputs may differ, such as 1e-5", 1);
  }
  add_program(command, options.command);
  return *command.footer(
      fmt::format("The program runs once as usual, then again with its output hidden. The report goes to "
                  "stderr.\n\nExample:\n  kerntime {} --kernel swap_value -- ./replace",
                  command.get_name()));
}

CLI::App& add_compare(CLI::App& app, CompareOptions& options) {
  CLI::App& command = *app.add_subcommand("compare", "Say whether B's kernels or steps are slower than A's");
  command.add_option("SIDES", options.sides, "A and B: commands, each in quotes; files of bench --json; or recordings")
      ->option_text(" ");
  add_timing_options(command, options, "all");
  command.get_option("--budget")->each([&options](const std::string&) { options.has_budget = true; });
  add_counters_flag(command, options);
  add_rate_options(command, options.work);
  command.add_option("--against", options.against, "B's kernels, if they have other names; B may then be left out")
      ->type_name("REGEX")
      ->needs("--kernel");
  command.add_option("--range", options.range, "Compare the whole GPU time of the NVTX ranges that match")
      ->type_name("REGEX")
      ->excludes("--bytes", "--flops");
  add_number(command, "--threshold", options.threshold, "PERCENT", "The smallest change that counts", 1e6);
  add_number(command, "--tolerance", options.tolerance, "SHARE",
             "How far floating-point outputs may differ (default: by type, 1e-4 for float)", 1);
  command
      .add_option("--fail-on", options.fail_on,
                  "Exit with status 3 if anything is slower or differs, or also if it is unsure")
      ->check(CLI::IsMember({"slower", "unsure"}))
      ->option_text("slower|unsure");
  command.add_option("--markdown", options.outputs.markdown, "Also write a table for a pull request")
      ->type_name("FILE");
  return *command.footer(
      "Each command runs once as usual, then several times with its output hidden.\n\nExamples:\n"
      "  kerntime compare --fail-on slower './old 1000' './new 1000'\n"
      "  kerntime compare --kernel naive --against tiled ./multiply\n"
      "  kerntime compare old.kt new.kt");
}

CLI::Option* add_device_options(CLI::App& command, OccupancyOptions& options) {
  CLI::Option* device = command
                            .add_option("--device", options.device,
                                        "A card such as h100, sm_90, a GPU's index, or a file of deviceQuery output")
                            ->type_name("DEVICE");
  command.add_option("--block", options.block, "Threads in a block, as 256 or 16x16 (default: the suggested size)")
      ->type_name("N");
  add_json_option(command, options.json);
  return device;
}

CLI::App& add_occupancy(CLI::App& app, OccupancyOptions& options) {
  CLI::App& command = *app.add_subcommand("occupancy", "Work out blocks per SM, waves and a good shape; needs no GPU");
  add_device_options(command, options)->required();
  command.add_option("--grid", options.grid, "Blocks in the grid")->type_name("N");
  command.add_option("--registers", options.registers, "Registers for each thread")
      ->check(CLI::Range(0, 1 << 20))
      ->option_text("N");
  command.add_option("--shared", options.shared, "Shared memory for each block, static and dynamic")
      ->check(CLI::Range(0, 1 << 30))
      ->option_text("BYTES");
  return *command.footer("Example:\n  kerntime occupancy --device k20m --block 1024 --grid 2097152");
}

CLI::App& add_explain(CLI::App& app, OccupancyOptions& options) {
  CLI::App& command =
      *app.add_subcommand("explain", "List each kernel's registers, memory and occupancy; needs no GPU");
  command.add_option("BINARY", options.binary, "An executable, library, object, fatbin or cubin")
      ->required()
      ->type_name("");
  add_device_options(command, options);
  return *command.footer("Example:\n  kerntime explain ./replace --device h100 --block 256");
}

CLI::App& add_study(CLI::App& app, StudyOptions& options) {
  CLI::App& command = *app.add_subcommand("study", "Answer five common timing questions by experiment on this GPU");
  command.add_option("QUESTION", options.question, "1 waits, 2 Thrust, 3 repeats, 4 abort flags, 5 timers, or all")
      ->required()
      ->check(CLI::IsMember({"1", "2", "3", "4", "5", "all"}))
      ->option_text(" ");
  add_json_and_html_options(command, options.outputs);
  return *command.footer("Example:\n  kerntime study all --html answers.html");
}

CLI::App& add_devices(CLI::App& app, StudyOptions& options) {
  CLI::App& command = *app.add_subcommand("devices", "Describe each GPU, and measure its latencies and bandwidth");
  add_json_option(command, options.outputs.json);
  return *command.footer("Example:\n  kerntime devices --json gpus.json");
}

CLI::App& add_doctor(CLI::App& app, std::string& json) {
  CLI::App& command = *app.add_subcommand("doctor", "Check this machine, and time a kernel of known length");
  add_json_option(command, json);
  return *command.footer(
      "It uses the first GPU, and exits with status 3 if a check fails.\n\nExample:\n"
      "  CUDA_VISIBLE_DEVICES=1 kerntime doctor");
}

const CLI::App* command_named(const CLI::App& app, const std::string& name) {
  const auto found = app.get_subcommands([&](const CLI::App* command) { return command->get_name() == name; });
  return found.empty() ? nullptr : found.front();
}

bool takes_program(const CLI::App* command) {
  return command != nullptr && command->get_option_no_throw("PROGRAM") != nullptr;
}

std::string value_in_words(const CLI::Option& option) {
  std::string text = option.get_option_text().empty() ? option.get_type_name() : option.get_option_text();
  if (text.starts_with("FILE")) return "a file name";
  if (contains(text, "|")) return text.replace(text.find('|'), 1, " or ");
  if (text.starts_with("DEVICE")) return "a card, an index or a file";
  return text == "REGEX" ? "a pattern" : "a number";
}

bool is_trace_name(std::string_view word) {
  constexpr std::array kEndings = {".kt", ".json", ".json.gz", ".sqlite", ".nsys-rep"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return word.ends_with(ending); });
}

// Slips that the parser would explain badly, or take for something else.
void refuse_slips(const CLI::App& app, const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments.front().starts_with('-')) return;
  const std::string& first = arguments.front();
  const CLI::App* command = command_named(app, first);
  if (command == nullptr) {
    const std::string meant = is_trace_name(first)   ? "report " + first
                              : contains(first, "/") ? "run -- " + first
                                                     : "--help";
    throw Error(fmt::format("{} is not a command. Try kerntime {}", first, meant));
  }
  for (auto at = arguments.begin() + 1; at != arguments.end(); ++at) {
    const std::string& word = *at;
    if (!word.starts_with('-') && takes_program(command)) return;  // the program, with no -- before it
    if (!word.starts_with('-')) continue;
    const CLI::Option* option = command->get_option_no_throw(word);
    const CLI::Option* of_run = command_named(app, "run")->get_option_no_throw(word);
    if (option == nullptr && first == "report" && of_run != nullptr && of_run->get_expected() == 0) {
      throw Error(fmt::format("{0} has to run the program: kerntime run {0} -- ./program", word));
    }
    if (option != nullptr && option->get_expected() != 0 && (++at == arguments.end() || at->starts_with("--"))) {
      throw Error(fmt::format("{} needs {} after it", word, value_in_words(*option)));
    }
  }
}

int dispatch(std::vector<std::string> arguments) {
  CLI::App app("kerntime names the timing and waiting mistakes in a CUDA program, and times its kernels.", "kerntime");
  app.set_version_flag("--version", "kerntime " KERNTIME_VERSION);
  app.footer("Example:\n  nvcc -g replace.cu -o replace && kerntime run -- ./replace");
  app.require_subcommand(0, 1);
  RunOptions run;
  ReportOptions report;
  BenchOptions bench;
  BenchOptions tune{{}, true};
  CompareOptions compare;
  OccupancyOptions occupancy;
  StudyOptions study;
  std::string doctors_json;
  const CLI::App& run_app = add_run(app, run);
  const CLI::App& report_app = add_report(app, report);
  const CLI::App& bench_app = add_bench(app, bench);
  const CLI::App& tune_app = add_bench(app, tune);
  const CLI::App& compare_app = add_compare(app, compare);
  const CLI::App& explain_app = add_explain(app, occupancy);
  const CLI::App& occupancy_app = add_occupancy(app, occupancy);
  const CLI::App& devices_app = add_devices(app, study);
  const CLI::App& study_app = add_study(app, study);
  const CLI::App& doctor_app = add_doctor(app, doctors_json);

  // The parser never sees the program's arguments, so it cannot take any for its own.
  const std::string name = arguments.empty() ? "" : arguments.front();
  std::vector<std::string> program;
  if (const auto dashes = std::ranges::find(arguments, "--");
      dashes != arguments.end() && takes_program(command_named(app, name))) {
    program.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  refuse_slips(app, arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error(std::string(error.what()) + ". See kerntime --help");
  }

  const auto with_program = [&](auto options) {
    if (!program.empty() && !options.command.empty()) {
      throw Error(options.command.front() + " stands before --, where only options belong");
    }
    if (!program.empty()) options.command = program;
    if (options.command.empty()) throw Error(fmt::format("give the program to run: kerntime {} -- ./program", name));
    return options;
  };
  if (run_app.parsed()) return run_command(with_program(run));
  if (report_app.parsed()) return report_command(report);
  if (bench_app.parsed()) return bench_command(with_program(bench));
  if (tune_app.parsed()) return bench_command(with_program(tune));
  if (compare_app.parsed()) return compare_command(compare);
  if (explain_app.parsed()) return explain_command(occupancy);
  if (occupancy_app.parsed()) return occupancy_command(occupancy);
  if (devices_app.parsed()) return devices_command(study);
  if (study_app.parsed()) return study_command(study);
  if (doctor_app.parsed()) return doctor_command(doctors_json);
  throw Error("give a command, such as run or bench. See kerntime --help");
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
