// When to take more samples, and which of them count. The GPU and the clock are parameters, so tests can fake both.
#pragma once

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
};

struct Goal {
  double precision = 0.005;  // half the interval, as a share of the median. One timer tick is always enough
  std::size_t fewest = 15;
  double patience = kSecond;                             // after this long, any interval will do
  double deadline = std::numeric_limits<double>::max();  // no sample but the first may end after this
};

struct Source {
  std::function<std::vector<Sample>(std::size_t count)> take;
  double tick = 0;
  std::function<double()> clock = now;
};

// Its floor is the usual number of starts, which the caller multiplies by an empty kernel's time.
Timing sample_until_tight(const Source& source, const Goal& goal);

}  // namespace kerntime::measure
