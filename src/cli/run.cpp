#include <fmt/format.h>

#include <cstdlib>
#include <future>

#include "base/command_line.hpp"
#include "base/error.hpp"
#include "cli/block_report.hpp"
#include "cli/commands.hpp"
#include "cli/job_files.hpp"
#include "cli/mine.hpp"
#include "cli/recovery.hpp"
#include "cli/safekeeping.hpp"
#include "experiments/try_fixes.hpp"
#include "experiments/watch_kernels.hpp"
#include "report/sentences/sentences.hpp"
#include "report/terminal.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/python_run.hpp"
#include "runner/child.hpp"
#include "runner/job.hpp"
#include "runner/record.hpp"
#include "trace/job.hpp"
#include "wire/log.hpp"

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
  for (std::string* name : {&outputs.json, &outputs.html, &outputs.sarif, &outputs.perfetto, &outputs.patch})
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

void warn_before_run(const RunOptions& options, const Member& own, const std::optional<Launcher>& launcher) {
  const bool leaves_host =
      launcher && (launcher->may_leave_host || (launcher->starts_remote_ranks && has_other_hosts()));
  if (options.try_fixes || leaves_host) find_program(options.command.front());
  if (options.outputs.replace_text()) return;
  if (options.try_fixes) print_line(kTrialWarning);
  if (leaves_host) print_line(other_hosts_warning(launcher->name));
  if (options.blocks_only) remove_spent_logs();  // a notebook's kernel is often killed
  if (own.rank <= 0) mention_abandoned_runs();
}

// One `kerntime run`, once its files are known to be writable.
class RunCommand {
 public:
  RunCommand(const RunOptions& options, const Member& own)
      : options_(options),
        own_(own),
        outputs_(options.outputs, stderr),
        kept_(options.recording, own, options.outputs.replace_text()) {
    if (own.rank > 0) outputs_.omit_text();
    if (options.try_fixes) refuse_rerun_in_job("--try-fixes");
    if (!options.try_fixes && (!options.watch_memory || own.rank)) return;
    rerunner_.emplace(options.command, input_.emplace(), [this](std::string_view line) { say(line); });
  }

  int run(const Window& window) {
    std::optional<int> windows_status;
    ProgressLine::Step reading;
    const auto program_ended = [&] {
      kept_.program_ended();
      reading = outputs_.step("collecting the logs");
    };
    const RecordOptions recording{
        .watch_memory = options_.watch_memory,
        .whole_graphs = !options_.graph_nodes,
        .samples_host = !options_.no_samples,
        .outlasts_job = own_.rank && !rerunner_,
        .is_reported = true,
        .window = window,
        .log_limit = static_cast<std::uint64_t>(options_.max_size * 1e6),
        .on_window_closed =
            [&](RecordedRun& part) {
              windows_status = report(part);
              say("the window has closed, and the program goes on");
            },
        .on_block = [&](const auto& read) { return report_on_block(read, outputs_.suppressions()); },
        .blocks_only = options_.blocks_only,
        .on_program_ended = program_ended};
    RecordedRun run = rerunner_ ? rerunner_->first_run(recording) : record(options_.command, recording);
    reading = {};
    if (options_.blocks_only) return run.recording.exit_status;
    return unless_program_failed(run.started ? run.recording.exit_status : 0, [&] {
      try {
        if (run.failure) std::rethrow_exception(run.failure);
        if (run.no_gpu) throw Error(*run.no_gpu);
        const int status = windows_status ? *windows_status : report(run);
        kept_.release(run);
        return status;
      } catch (const std::bad_alloc&) {
        throw Error("out of memory" + kept_.release(run));
      } catch (const std::exception& error) {
        throw Error(error.what() + kept_.release(run));
      }
    });
  }

 private:
  void say(std::string_view line) const {
    if (!options_.outputs.replace_text() && own_.rank <= 0) print_line(line);
  }

  int report(RecordedRun& observed) {
    std::ranges::for_each(observed.recording.processes, keep_clock_flow);
    if (options_.watch_memory) watch_kernels(rerunner_ ? &*rerunner_ : nullptr, observed);
    if (!options_.try_fixes) survive_failed_writes();
    const std::shared_future<void> saved = std::async(std::launch::async, [&] { kept_.save(observed); });
    const std::optional<RecordedRun> prepared = prepared_copy(observed);
    const RecordedRun& run = prepared ? *prepared : observed;
    Results results = outputs_.analyse({&run.recording, 1});
    note_unused_mine(options_.outputs.mine, {&run.recording, 1}, results);
    saved.wait();
    if (options_.try_fixes && rerunner_) {  // the reruns have the machine to themselves, and inherit no ignored signal
      try_fixes(*rerunner_, run, results);
      survive_failed_writes();
    }
    const int status = outputs_.write(results);
    saved.get();
    kept_.reported();
    if (own_.rank) speak_as_rank(options_, *own_.rank, results);
    return status;
  }

  const RunOptions& options_;
  Member own_;
  Outputs outputs_;
  Safekeeping kept_;
  std::optional<InputReplay> input_;
  std::optional<Rerunner> rerunner_;
};

}  // namespace

int run_command(const RunOptions& given) {
  const Member own = own_place_in_job().value_or(Member());
  const std::optional<Launcher> launcher = launcher_of(command_line(given.command));
  const RunOptions options = for_job(given, own, launcher.has_value());
  const Window window = window_of(options);
  if (!options.outputs.mine.empty())
    setenv(wire::kMineVariable, mine_list(options.outputs.mine).c_str(), 1);  // reruns need it too
  std::vector<std::string> files = options.outputs.files();
  files.insert(files.begin(), options.recording);
  refuse_to_overwrite(files, options.command);
  refuse_to_overwrite(files, {options.outputs.suppress});
  RunCommand command(options, own);
  warn_before_run(options, own, launcher);
  return command.run(window);
}

}  // namespace kerntime
