#pragma once

#include "replay/replay.hpp"

namespace kerntime::replay {

// Runs the launch, and says what it reads and writes. The values go into the plan's file for them.
wire::Outputs capture_outputs(Replay& replay, wire::ReplayPlan& plan, wire::Target& target);

}  // namespace kerntime::replay
