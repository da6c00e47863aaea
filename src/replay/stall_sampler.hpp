// Samples where a kernel's warps are, and what holds them up. Like counters, it needs a permission.
#pragma once

#include "replay/launch.hpp"
#include "replay/modules.hpp"
#include "replay/profile_file.hpp"

namespace kerntime::replay {

// Runs the launch once. `time` is what that takes. CUPTI must be loaded, and the GPU idle.
Profile<wire::Stalls> sample_stalls(const Launch& launch, double time, const Modules& modules);

}  // namespace kerntime::replay
