// Programs of a run that the probe could not enter.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/logs/log_folder.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// Does for the program that kerntime starts what the probe does for that program's children.
void note_if_unseen(const std::filesystem::path& logs, const std::filesystem::path& program,
                    const std::vector<std::string>& command, Variables& variables);

// The paths of all of them, each once. An empty one could not be noted.
std::vector<std::string> unseen_programs(const std::filesystem::path& logs);

// Adds a gap for each that may have used the GPU, or may have started a program that did without handing the probe on.
// Call it once the recording has its processes.
void add_unseen_gaps(const std::filesystem::path& logs, Recording& recording);

}  // namespace kerntime
