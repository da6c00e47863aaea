#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/block_server.hpp"
#include "runner/child.hpp"
#include "runner/window.hpp"
#include "trace/trace.hpp"

namespace kerntime {

struct RecordedRun;

struct RecordOptions {
  bool watch_memory = false;
  bool whole_graphs = false;  // large ones may be recorded cheaply, without their kernels' times
  bool samples_host = false;
  int input = -1, output = -1;  // descriptors, or -1 for our own. `output` also takes the standard error
  std::optional<Time> time_limit;
  bool outlasts_job = false;    // see ChildOptions
  bool extended_probe = false;  // even without watch_memory
  // The run is the one that the user's report is on. Its background processes are looked for, and its logs are kept.
  bool is_reported = false;
  Window window;
  std::uint64_t log_limit = 0;  // bytes for each process, or 0 for none
  // Gets the recording of a window that closes while the program runs. What record() returns then has no processes.
  std::function<void(RecordedRun&)> on_window_closed;
  BlockAnswerer on_block;
  bool blocks_only = false;                // nothing else is recorded, and what record() returns has no processes
  std::function<void()> on_program_ended;  // before the logs are read
  // Runs the program, with all the variables that the probe needs, and waits for it.
  std::function<Ending(const std::vector<std::string>&, const ChildOptions&)> launch = run_child;
};

struct RecordedRun {
  Recording recording;
  Time wall_time{};
  // Set if the program asked for CUDA and the machine could not give it: one line that says what is missing.
  std::optional<std::string> no_gpu;
  bool interrupted = false;
  bool started = true;                       // false if the program could not even be loaded without the driver
  std::exception_ptr failure;                // of handing a window over, or of reading logs that are kept
  std::shared_ptr<LogFolder> logs;           // if they are kept
  std::vector<std::string> unseen_programs;  // all that ran without the probe, also those that cannot use a GPU
};

// Runs a command under the probe. Throws an Error if it cannot be started.
RecordedRun record(const std::vector<std::string>& command, const RecordOptions& options);

}  // namespace kerntime
