// How often each of a kernel's instructions ran, for all its warps together.
#pragma once

#include "analysis/why/kernel_profile.hpp"

namespace kerntime {

// Instructions that run together: the whole kernel, a loop, or what a branch may skip.
struct CodeRegion {
  std::size_t first = 0, end = 0;
  bool is_loop = false;
  std::size_t parent = 0;
};

struct Executions {
  std::vector<double> counts;
  std::vector<CodeRegion> regions;     // the first is the whole kernel, and a parent comes before its children
  std::vector<std::size_t> region_of;  // each instruction's innermost
  // The largest innermost loop that ran and holds nothing that is reported. Its counts are those of one round.
  std::optional<CodeRegion> uncounted_loop;

  [[nodiscard]] std::size_t loop_of(std::size_t instruction) const;  // 0 if it is in none
};

// From the samples, if there are any. Otherwise an instruction runs as often as the accesses round it.
Executions count_executions(const KernelProfile& profile);

// Where the Sanitizer API saw nothing: the counters' totals, spread evenly over the instructions that ran.
std::vector<wire::Accesses> accesses_from_counters(const KernelProfile& profile, const Executions& executions);

// The samples that each instruction is to blame for. A wait for a result counts for the instruction that makes it, and
// one at a barrier for nothing, since the warps that it waits for have samples of their own.
std::vector<double> blamed_samples(const KernelProfile& profile);

}  // namespace kerntime
