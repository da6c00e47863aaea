// Runs a launch once, patched, to count what each of its instructions asks of memory.
#pragma once

#include "replay/launch.hpp"
#include "replay/patching/patcher.hpp"
#include "replay/profile_file.hpp"

namespace kerntime::replay {

// `time` is what the launch takes unpatched. The GPU must be idle. Throws Declined if it cannot be patched.
Profile<wire::Accesses> count_accesses(Patcher& patcher, const Launch& launch, double time);

}  // namespace kerntime::replay
