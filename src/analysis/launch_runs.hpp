// Runs of launches in which launching, and not the GPU, sets the pace.
#pragma once

#include <vector>

#include "analysis/recorder_cost.hpp"
#include "analysis/timers/timers.hpp"

namespace kerntime {

struct LaunchRun {
  Span span;
  CallId usual;  // a launch from the run's most frequent site
  CallId first, last;
  std::size_t kernels = 0;
  std::size_t round_trips = 0;  // small blocking copies among the launches
  CallId round_trip;
  Time launching{}, gpu_busy{}, lost{};
};

// Empty without GPU times.
std::vector<LaunchRun> find_launch_bound_runs(const Program& program, const Timeline& timeline,
                                              const RecorderCost& cost, std::span<const Timer> timers);

}  // namespace kerntime
