// All that is known of one run of a kernel, from the inside.
#pragma once

#include <cmath>

#include "analysis/why/explanation.hpp"
#include "measure/sass.hpp"
#include "wire/profile.hpp"
#include "wire/replay.hpp"

namespace kerntime {

struct KernelProfile {
  // Each of the other three has a row for each instruction, or none.
  std::vector<measure::Instruction> code;
  std::vector<KernelLine> lines;
  std::vector<wire::Accesses> accesses;
  std::vector<wire::Stalls> stalls;
  double sector_bytes = 0, used_bytes = 0;  // with the accesses

  measure::Counters counters;
  measure::Timing timing;
  measure::LaunchShape shape;
  wire::KernelFacts facts;
  KernelLine launched_at;
  bool warm = false;

  [[nodiscard]] double warps_in_block() const { return std::ceil(shape.threads_in_block() / 32.0); }
};

// It needs the accesses, or the counters with their samples.
Explanation explain(const KernelProfile& profile);

}  // namespace kerntime
