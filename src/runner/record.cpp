#include "runner/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/command_line.hpp"
#include "base/cuda_errors.hpp"
#include "base/names.hpp"
#include "runner/child.hpp"
#include "runner/driver.hpp"
#include "runner/logs/abandoned_runs.hpp"
#include "runner/logs/background.hpp"
#include "runner/logs/collect.hpp"
#include "runner/logs/elf_file.hpp"
#include "runner/logs/unseen.hpp"
#include "runner/sampler/sampler.hpp"
#include "wire/blocks.hpp"
#include "wire/log.hpp"
#include "wire/window.hpp"

namespace kerntime {
namespace {

// The runtime asks for the driver's version first, and gives up there if it is too old.
bool runtime_gave_up(const Trace& trace) {
  const auto has_frame = [&](std::string_view name) {
    return std::ranges::any_of(trace.frames, [&](const Frame& frame) {
      return contains(trace.text(frame.function), name) ||
             (frame.module && contains(trace.text(trace.modules[frame.module].path), name));
    });
  };
  return std::ranges::count(trace.calls, CallKind::start_up, &Call::kind) == 0 && has_frame("libcudart") &&
         !has_frame("cudaDriverGetVersion") && !has_frame("cudaRuntimeGetVersion");
}

Time now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Why no process got as far as a context, if that is so and the program tried.
std::optional<std::string> why_no_gpu(const Recording& recording, bool driver_wanted) {
  std::optional<std::int32_t> failure;
  for (const Trace& trace : recording.processes) {
    if (!trace.contexts.empty()) return std::nullopt;
    for (const Call& call : trace.calls) {
      if (call.kind == CallKind::start_up && call.result != kSuccess) failure = call.result;
    }
  }
  if (failure) return fmt::format("CUDA could not start: {}", describe_cuda_error(*failure));
  if (!recording.stopped.empty()) return std::nullopt;
  if (std::ranges::any_of(recording.processes, runtime_gave_up))
    return fmt::format("its CUDA runtime refused the NVIDIA driver, which is for {} and may be too old",
                       cuda_in_words(driver_version().value_or(0)));
  if (!driver_wanted || !recording.processes.empty() || driver_version()) return std::nullopt;
  return "no NVIDIA driver (libcuda.so.1) could be loaded";
}

void read_logs(const LogFolder& logs, const std::vector<std::string>& command, const std::filesystem::path& program,
               Time start, RecordedRun& run) {
  constexpr int kLoaderFailed = 127;
  Recording& recording = run.recording;
  collect(logs.path(), start, recording);
  run.unseen_programs = unseen_programs(logs.path());
  run.started = recording.observed || recording.exit_status != kLoaderFailed || !ElfFile(program).needs("libcuda.so.1");
  if (auto why = why_no_gpu(recording, !run.started || exists(logs.path() / wire::kDriverWantedMarker))) {
    run.no_gpu = fmt::format("{} needs a GPU, but {}", command.front(), *why);
  }
}

}  // namespace

RecordedRun record(const std::vector<std::string>& command, const RecordOptions& options) {
  const std::filesystem::path program = find_program(command.front());
  const auto folder = std::make_shared<LogFolder>();
  const LogFolder& logs = *folder;
  ChildOptions child{.variables = logs.probe_variables(options.watch_memory || options.extended_probe),
                     .input = options.input,
                     .output = options.output,
                     .error = options.output,
                     .time_limit = options.time_limit,
                     .outlasts_job = options.outlasts_job};
  if (options.watch_memory) child.variables[wire::kWatchVariable] = "1";
  child.variables[wire::kWholeGraphsVariable] = options.whole_graphs ? "1" : "0";
  child.variables[wire::kBlocksOnlyVariable] = options.blocks_only ? "1" : "0";
  child.variables[wire::kLogLimitVariable] = std::to_string(options.log_limit);
  child.variables[wire::kLeaveFreeVariable] = std::to_string(logs.space_to_leave());
  note_if_unseen(logs.path(), program, command, child.variables);

  RecordedRun run{
      .recording = {.command = command_line(command), .recorder = KERNTIME_VERSION, .started_at = std::time(nullptr)}};
  const Time start = now();
  // Neither a rerun nor logs with holes may be recovered as the user's run.
  if (options.is_reported && !options.blocks_only) describe_run(logs, run.recording, start);
  add_variables(options.window, start, child.variables);
  bool handed_over = false;
  if (options.on_window_closed && !options.window.is_whole_run()) {
    child.while_running = [&] {
      if (handed_over || !has_closed(logs.path(), now())) return;
      handed_over = true;
      try {
        collect(logs.path(), start, run.recording);
        options.on_window_closed(run);
      } catch (...) {  // the program still needs its parent
        run.failure = std::current_exception();
      }
      run.recording.processes = {};
    };
  }
  std::optional<BlockServer> blocks;
  if (options.on_block && options.window.is_whole_run()) {
    blocks.emplace(logs.path(), run.recording, start, options.on_block);
    child.while_running = [&] { blocks->serve(); };
  }
  std::optional<HostSampler> sampler;
  if (options.samples_host) sampler.emplace(logs.path());
  const Ending ending = options.launch(command, child);
  run.wall_time = now() - start;
  sampler.reset();
  blocks.reset();
  run.recording.exit_status = ending.status;
  run.interrupted = ending.interrupted;
  run.recording.signal = ending.signal;
  if (options.blocks_only) return run;
  if (options.on_program_ended) options.on_program_ended();
  if (options.is_reported) {
    (run.logs = folder)->keep();
    describe_ending(logs, run.recording);
  }
  if (handed_over) return run;
  try {
    if (options.is_reported && !run.interrupted) await_background(logs.path());
    read_logs(logs, command, program, start, run);
  } catch (...) {
    if (!run.logs) throw;
    run.failure = std::current_exception();
  }
  return run;
}

}  // namespace kerntime
