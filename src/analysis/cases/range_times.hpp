#pragma once

#include <map>

#include "trace/trace.hpp"

namespace kerntime {

// For each name of NVTX ranges with GPU work, how long the GPU was busy with it. A range holds all the work that its
// thread submits while it is open, in inner ranges too.
std::map<TextId, Time> gpu_time_by_range(const Trace& trace);

}  // namespace kerntime
