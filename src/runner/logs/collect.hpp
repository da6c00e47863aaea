#pragma once

#include <filesystem>

#include "runner/logs/stack_resolver.hpp"
#include "trace/trace.hpp"

namespace kerntime {

std::string host_name();

// Reads the logs that the probe left in `folder` into the recording. `start` is the run's start on the monotonic clock.
void collect(const std::filesystem::path& folder, Time start, Recording& recording);

// The same for a part of one process's logs, as if that had been a window.
void collect_block(const std::filesystem::path& process, Time start, Time from, Time until, ElfFiles& files,
                   Recording& recording);

}  // namespace kerntime
