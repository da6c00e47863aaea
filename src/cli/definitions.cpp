#include "cli/definitions.hpp"

#include <fmt/format.h>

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

void add_inquiry_flags(CLI::App& command, TimingOptions& options) {
  CLI::Option* why =
      command.add_flag("--why", options.inquiry.why, "Say what makes each kernel slow, and on which line");
  CLI::Option* counters = command.add_flag("--counters", options.inquiry.counters,
                                           "Also list the GPU's counters, and say what bounds each kernel");
  command
      .add_flag("--no-counters", options.inquiry.no_counters, "Leave the counters alone, even where they are permitted")
      ->needs(why)
      ->excludes(counters);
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

}  // namespace

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command = *app.add_subcommand("run", "Run a program, unmodified, and report on it");
  command
      .add_option("-o,--output", options.recording,
                  "Keep the recording in this file, or in this folder, as a new file for each rank")
      ->type_name("FILE.kt|DIR");
  command.add_flag("--graph-nodes", options.graph_nodes, "Time each kernel of a large graph, which slows the graph");
  command.add_flag("--no-samples", options.no_samples, "Take no samples of the host's stacks");
  command.add_flag("--watch-memory", options.watch_memory,
                   "Also catch host accesses that come too early, and races between kernels. It may rerun the program");
  command.add_flag("--try-fixes", options.try_fixes, "Test the fixes by running the program several more times");
  add_window_options(command, options);
  add_output_options(command, options.outputs);
  command
      .add_flag("--blocks-only", options.blocks_only,
                "Record only the blocks that the program asks about with kerntime.check(), and give no other report")
      ->excludes("--output", "--watch-memory", "--try-fixes", "--delay", "--duration", "--profiler-calls", "--range",
                 "--all", "--json", "--html", "--sarif", "--perfetto", "--patch", "--fail-on");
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
      .add_option("FILE", options.inputs,
                  "Recordings, PyTorch profiler JSON (plain, gzip or zstd), Nsight Systems .sqlite or .nsys-rep, or "
                  "folders of them")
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
    add_inquiry_flags(command, options);
    add_rate_options(command, options.work);
    command
        .add_option("--google-benchmark", options.outputs.google_benchmark,
                    "Also write Google Benchmark's JSON, for a tracker")
        ->type_name("FILE");
    command.add_flag("--sustained", options.sustained,
                     "Give each time after a second without a pause, which the power limit may lengthen");
  } else {
    add_number(command, "--tolerance", options.tolerance, "SHARE",
               "How far floating-point outputs may differ, such as 1e-5", 1);
    command.add_option("--patch", options.outputs.patch, "Also write the faster shapes as a patch, for git apply")
        ->type_name("FILE");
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
  add_inquiry_flags(command, options);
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

CLI::App& add_occupancy(CLI::App& app, OccupancyOptions& options) {
  CLI::App& command = *app.add_subcommand("occupancy", "Work out blocks per SM, waves and a good shape; needs no GPU");
  add_device_options(command, options)->required();
  command.add_option("--grid", options.grid, "Blocks in the grid")->type_name("N");
  command.add_option("--registers", options.registers, "Registers for each thread")
      ->check(CLI::Range(0, 1 << 20))
      ->option_text("N");
  command.add_option("--shared", options.shared, "Shared memory for each block, static and dynamic, as 49152 or 48K")
      ->check(CLI::Range(0, 1 << 30))
      ->transform(CLI::AsSizeValue(false))
      ->option_text("BYTES");
  return *command.footer("Example:\n  kerntime occupancy --device k20m --block 1024 --grid 2097152");
}

CLI::App& add_explain(CLI::App& app, OccupancyOptions& options) {
  CLI::App& command =
      *app.add_subcommand("explain", "List each kernel's registers, memory and occupancy; needs no GPU");
  command.add_option("BINARY", options.binary, "An executable, library, object, fatbin or cubin")
      ->required()
      ->type_name("");
  command.add_option("--kernel", options.kernel, "The kernels whose name has a match (default: all)")
      ->type_name("REGEX");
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

}  // namespace kerntime
