#include <fmt/format.h>

#include <future>

#include "analysis/jobs/launcher.hpp"
#include "analysis/python/python_run.hpp"
#include "cli/commands.hpp"
#include "cli/job_files.hpp"
#include "cli/recording_output.hpp"
#include "cli/recovery.hpp"
#include "report/terminal.hpp"
#include "runner/child.hpp"
#include "runner/job.hpp"
#include "runner/record.hpp"
#include "runner/reruns/try_fixes.hpp"
#include "trace/command_line.hpp"
#include "trace/error.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

// Every rank is given the same options, so each needs files of its own.
RunOptions for_job(RunOptions options, const Member& own, bool runs_launcher) {
  std::error_code ignored;
  std::string& recording = options.recording;
  if ((own.rank || runs_launcher) && !recording.empty() && !recording.ends_with('/') &&
      !fs::path(recording).has_extension() &&
      (!fs::exists(recording, ignored) || fs::is_directory(recording, ignored))) {
    recording += '/';
  }
  if (!own.rank) return options;
  if (!recording.ends_with('/')) recording = name_for_rank(recording, *own.rank);
  OutputOptions& outputs = options.outputs;
  for (std::string* name : {&outputs.json, &outputs.html, &outputs.sarif, &outputs.perfetto})
    *name = name_for_rank(*name, *own.rank);
  return options;
}

// Rank 0 speaks for the job. Another rank says one line, and only if its findings would go unseen or may fail the job.
void speak_as_rank(const RunOptions& options, std::int32_t rank, const Results& results) {
  if (options.outputs.replace_text()) return;
  if (rank != 0) {
    if (!results.findings.empty() && (options.recording.empty() || !options.outputs.fail_on.empty()))
      print_line(fmt::format("rank {} has {}", rank, findings_in_brief(results)));
    return;
  }
  std::string line = "that was rank 0 alone. For the whole job, ";
  line += options.recording.empty()          ? "add -o DIR/ and then run: kerntime report DIR"
          : options.recording.ends_with('/') ? "run: kerntime report " + options.recording
                                             : "give every rank's recording to kerntime report";
  std::vector<std::string> files = options.outputs.files();
  files.insert(files.begin(), options.recording);
  std::erase_if(files, [](const std::string& name) { return name.empty() || name.ends_with('/'); });
  if (!files.empty())
    print_line(fmt::format("each rank writes its own files; rank 0 wrote {}", fmt::join(files, ", ")));
  print_line(line);
}

Window window_of(const RunOptions& options) {
  const auto time = [](double seconds) { return std::chrono::round<Time>(std::chrono::duration<double>(seconds)); };
  Window window{.delay = time(options.delay), .by_profiler = options.profiler_calls, .range = options.range};
  if (options.duration > 0) window.duration = time(options.duration);
  if (!window.is_whole_run() && (options.watch_memory || options.try_fixes)) {
    throw Error(fmt::format("{} needs the whole run, so it cannot be used with a window",
                            options.try_fixes ? "--try-fixes" : "--watch-memory"));
  }
  return window;
}

// The file keeps what was observed, so what is inferred about Python goes into a copy.
std::optional<RecordedRun> prepared_copy(const RecordedRun& run) {
  if (std::ranges::none_of(run.recording.processes, has_python_frames)) return std::nullopt;
  RecordedRun copy = run;
  prepare_python_runs(copy.recording);
  return copy;
}

}  // namespace

int run_command(const RunOptions& given) {
  const Member own = own_place_in_job().value_or(Member());
  const std::optional<Launcher> launcher = launcher_of(command_line(given.command));
  const RunOptions options = for_job(given, own, launcher.has_value());
  const Window window = window_of(options);
  std::vector<std::string> files = options.outputs.files();
  files.insert(files.begin(), options.recording);
  refuse_to_overwrite(files, {options.command.front(), options.outputs.suppress});
  Outputs outputs(options.outputs, stderr);
  if (own.rank > 0) outputs.omit_text();
  const RecordingOutput kept(options.recording, own);

  std::optional<InputReplay> input;
  if (options.try_fixes) {
    refuse_rerun_in_job("--try-fixes");
    find_program(options.command.front());
    if (!options.outputs.replace_text()) print_line(kTrialWarning);
    input.emplace();
  }
  if (launcher && (launcher->may_leave_host || (launcher->starts_remote_ranks && has_other_hosts()))) {
    find_program(options.command.front());
    if (!options.outputs.replace_text()) print_line(other_hosts_warning(*launcher));
  }

  if (!options.outputs.replace_text() && own.rank <= 0) mention_abandoned_runs();

  const auto report = [&](const RecordedRun& observed) {
    const std::optional<RecordedRun> prepared = prepared_copy(observed);
    const RecordedRun& run = prepared ? *prepared : observed;
    std::optional<Results> results;
    if (input) {  // first, so that the reruns have the machine to themselves and inherit no ignored signal
      results = outputs.analyse({&run.recording, 1});
      try_fixes(options.command, run, *input, *results);
    }
    survive_failed_writes();
    auto saved = std::async(std::launch::async, [&] { kept.save(observed.recording); });
    if (!results) results = outputs.analyse({&run.recording, 1});
    const int status = outputs.write(*results);
    saved.get();
    if (own.rank) speak_as_rank(options, *own.rank, *results);
    return status;
  };
  std::optional<int> windows_status;
  const auto report_window = [&](const RecordedRun& run) {
    windows_status = report(run);
    if (!options.outputs.replace_text() && own.rank <= 0) print_line("the window has closed, and the program goes on");
  };
  const RecordedRun run = record(options.command, {.watch_memory = options.watch_memory,
                                                   .input = input ? input->for_first_run() : -1,
                                                   .outlasts_job = own.rank && !input,
                                                   .last_run = !input,
                                                   .window = window,
                                                   .log_limit = static_cast<std::uint64_t>(options.max_size * 1e6),
                                                   .on_window_closed = report_window});
  if (input) input->end_first_run();
  return unless_program_failed(run.started ? run.recording.exit_status : 0, [&] {
    if (run.failure) std::rethrow_exception(run.failure);
    if (run.no_gpu) throw Error(*run.no_gpu);
    return windows_status ? *windows_status : report(run);
  });
}

}  // namespace kerntime
