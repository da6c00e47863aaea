// The logs that stay behind when kerntime itself is killed, or cannot save a run.
#pragma once

#include <filesystem>
#include <vector>

#include "runner/logs/log_folder.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// Notes beside the logs what only the runner knows. If that fails, as on a full disk, the run cannot be recovered.
void describe_run(const LogFolder& logs, const Recording& recording, Time start);
void describe_ending(const LogFolder& logs, const Recording& recording);

// Whether there is anything to recover.
bool has_abandoned_run();

// Whether the folder holds a recorded run's logs, and not those of a rerun or an export.
bool holds_run(const LogFolder& logs);

// Throws an Error that names the folder and the cause.
Recording recover_run(const LogFolder& logs);

// Whether a program that logs there is still running.
bool is_in_use(const LogFolder& logs);

}  // namespace kerntime
