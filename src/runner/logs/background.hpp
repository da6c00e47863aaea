// Processes of a run that outlive the program which kerntime started.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace kerntime {

// An empty file in the log folder, followed by a program's name.
inline constexpr const char* kBackgroundPrefix = "background.";

// The living processes that log there, or would.
std::vector<pid_t> processes_logging_to(const std::filesystem::path& logs);

// Gives those that may use the GPU a moment to end, as a program's helpers do once it has gone, and marks the rest.
void await_background(const std::filesystem::path& logs);

}  // namespace kerntime
