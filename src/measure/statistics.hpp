#pragma once

#include <vector>

#include "measure/timing.hpp"

namespace kerntime::measure {

// With fewer samples than this, even their whole range is less than a 95% interval for the median.
inline constexpr std::size_t kFewestForInterval = 6;

// The median and the centre. The interval comes from ranks, so it assumes nothing about the noise's distribution.
// A clock's own `jitter` can put samples in two clusters, between which a median jumps. So samples that lie within it
// of the median are averaged.
Timing summarize(std::vector<double> times, double jitter = 0);

struct TrimmedMean {
  double value = 0, error = 0;
  std::size_t kept = 0;
};

// Leaves out `trim` values at each end. The error is Tukey and McLaughlin's, from the winsorized variance.
TrimmedMean trimmed_mean(std::vector<double> values, std::size_t trim);

// The t that Student's distribution exceeds, on either side, with probability `risk`.
double student_t(std::size_t degrees, double risk);

}  // namespace kerntime::measure
