// When to take more samples, and which of them count. The GPU and the clock are parameters, so tests can fake both.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "measure/timing.hpp"

namespace kerntime::measure {

struct Sample {
  double busy = 0, span = 0;  // the time in which the GPU did any of the work, and that with its gaps
  std::uint32_t kernels = 0;
  std::uint32_t starts = 0;       // kernels that began while nothing else ran: each pays an empty kernel's time
  double megahertz = 0;           // just after the work
  double calling = 0;             // the host's time in the call
  double outside = 0;             // the time of kernels near it that belong to no sample
  std::uint64_t fingerprint = 0;  // of the kernels' names, in any order
  std::uint32_t transfers = 0;    // copies and memsets
  double threads = 0;             // of its largest kernel, by room_taken
  bool overlaps = false;          // a piece of its work began before another had ended
};

// A multiprocessor holds at most 32 blocks, so a small one takes the room of 64 threads.
inline double room_taken(double blocks, double threads_in_each) { return blocks * std::max(threads_in_each, 64.0); }

inline constexpr double kThrottledBelow = 0.97;  // of full speed. The clock is measured to about 0.5%

// Which time is wanted: that on a rested GPU, the sustained one beside it where they differ, or the sustained one.
enum class Load : std::uint8_t { rested, both, sustained };

struct Goal {
  double precision = 0.005;  // half the interval, as a share of the median. One timer tick is always enough
  std::size_t fewest = 15;
  double patience = kSecond;                             // after this long, any interval will do
  double deadline = std::numeric_limits<double>::max();  // no sample but the first may end after this
  std::size_t most = std::numeric_limits<std::size_t>::max();
  Load load = Load::rested;
};

struct Source {
  std::function<std::vector<Sample>(std::size_t count)> take;
  double tick = 0;
  std::function<double()> clock = now;
  double jitter = 0;           // as for summarize
  std::function<void()> rest;  // between batches, until the GPU is at full speed again. It may be empty
};

// Its floor is the usual number of starts, which the caller multiplies by an empty kernel's time.
Timing sample_until_tight(const Source& source, const Goal& goal);

}  // namespace kerntime::measure
