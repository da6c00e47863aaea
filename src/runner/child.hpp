#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/logs/log_folder.hpp"

namespace kerntime {

struct ChildOptions {
  Variables variables;                      // added to our own environment
  int input = -1, output = -1, error = -1;  // descriptors, or -1 for our own
  std::optional<std::chrono::nanoseconds> time_limit;
  std::function<void()> while_running;  // called many times a second
  bool outlasts_job = false;            // once the program has ended, SIGTERM is ignored for good
};

struct Ending {
  int status = 0;  // as a shell gives it: 128 + N after signal N
  int signal = 0;
  bool timed_out = false;
  bool interrupted = false;  // the user asked us to stop

  void take_wait_status(int wait_status);
};

// For a forked child. The first sets its variables and standard streams. The second returns only if exec fails.
void take_options(const ChildOptions& options);
void execute(const std::filesystem::path& program, std::vector<std::string> arguments);

// The file that a shell would run for `name`. Throws an Error if there is none.
std::filesystem::path find_program(const std::string& name);

// Throws an Error if this is one rank of a job, whose other ranks would not be there for a rerun.
void refuse_rerun_in_job(std::string_view who);

// Runs a command and waits for it. A signal meant to end the run goes to the program, so that we live to report.
Ending run_child(const std::vector<std::string>& command, const ChildOptions& options);

}  // namespace kerntime
