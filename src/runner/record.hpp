#pragma once

#include <exception>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "runner/window.hpp"
#include "trace/trace.hpp"

namespace kerntime {

struct RecordedRun;

struct RecordOptions {
  bool watch_memory = false;
  int input = -1, output = -1;  // descriptors, or -1 for our own. `output` also takes the standard error
  std::optional<Time> time_limit;
  bool outlasts_job = false;  // see ChildOptions
  bool last_run = false;      // no timed run follows, so the logs may be removed while the report is made
  Window window;
  std::uint64_t log_limit = 0;  // bytes for each process, or 0 for none
  // Gets the recording of a window that closes while the program runs. What record() returns then has no processes.
  std::function<void(const RecordedRun&)> on_window_closed;
};

struct RecordedRun {
  Recording recording;
  Time wall_time{};
  // Set if the program asked for CUDA and the machine could not give it: one line that says what is missing.
  std::optional<std::string> no_gpu;
  bool interrupted = false;
  bool started = true;               // false if the program could not even be loaded without the driver
  std::exception_ptr failure;        // of handing a window over
  std::shared_future<void> removal;  // of the logs. The last copy waits for it
};

// Runs a command under the probe. Throws an Error if it cannot be started.
RecordedRun record(const std::vector<std::string>& command, const RecordOptions& options);

}  // namespace kerntime
