// What a replay learns of each of a kernel's instructions, for --why.
//
// It leaves a file for each target, named as the plan is, with a dot and the target's index: a ProfileHeader, a row for
// each instruction, the kernel's mangled name, and its cubin. The rows are Accesses or Stalls, as the plan asks.
#pragma once

#include <cstdint>

namespace kerntime::wire {

struct ProfileHeader {
  std::uint64_t rows = 0, name_bytes = 0;
  double sector_bytes = 0;  // of global memory that it read, and that it wrote, each sector counted once
  double used_bytes = 0;    // of those
};

enum class Space : std::uint32_t { none, global, shared, local, host };

// A request is one warp's run of the instruction.
template <class Count>
struct AccessCounts {
  Count requests, threads;
  Count sectors, fewest_sectors;  // of 32 bytes. The fewest is what the same bytes would take side by side
  Count passes, fewest_passes;    // through the L1 cache or the banks of shared memory
  Count queued;                   // atomics that the busiest line of the L2 cache does one after another
  Space space;
  std::uint32_t writes;
};
using Accesses = AccessCounts<double>;

// Samples of the warps that were at the instruction.
struct Stalls {
  std::uint32_t issued = 0;
  std::uint32_t for_result = 0;  // of an earlier instruction
  std::uint32_t for_others = 0;  // at a barrier, or at the end for its own stores
  std::uint32_t for_unit = 0;    // and for any other reason
};

}  // namespace kerntime::wire
