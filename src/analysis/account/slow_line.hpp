// The line of the user's in which the host's time goes, by samples.
#pragma once

#include "resolve/program.hpp"

namespace kerntime {

struct SlowLine {
  Place place;
  std::string within;  // the package's function that has most of it
  double share = 0;    // of the time that was lost
};

// `samples` were taken in the time `lost`, which ends in calls such as `next`. There is no line if they are too few, or
// spread too widely.
std::optional<SlowLine> slow_line(const Program& program, std::span<const HostSample> samples, Time lost, CallId next);

}  // namespace kerntime
