#pragma once

#include <functional>
#include <vector>

#include "measure/counters.hpp"

namespace kerntime::sampling {

// The counters of the one kernel that `run` launches in the current context. They do not all fit in one pass, so
// `prepare` and `run` are called several times. `prepare` must leave the GPU idle. CUPTI must be loaded. Throws an
// Error that says what to do if counters are not permitted.
measure::Counters read_counters(const std::function<void()>& prepare, const std::function<void()>& run);

// The names by which they are asked of a chip such as "GH100". CUPTI must be loaded. Throws an Error if it lacks one.
std::vector<const char*> metrics_of(const char* chip);

}  // namespace kerntime::sampling
