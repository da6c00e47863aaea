#pragma once

#include "analysis/account/steps.hpp"
#include "analysis/launch_runs.hpp"
#include "analysis/timers/timer_faults.hpp"
#include "analysis/waits/stalls.hpp"
#include "analysis/waits/waits.hpp"
#include "resolve/program.hpp"

namespace kerntime {

// What rules and summaries share about one process, in the order in which it is worked out.
struct Facts : Program {
  explicit Facts(const Trace& of) : Program(of) {}

  Order order{trace};
  Timeline timeline{trace, sites, order};
  RecorderCost recorder_cost{*this, timeline};
  Steps steps = find_steps(*this, timeline);
  std::vector<Timer> timers = find_timers(*this, order, timeline);
  TimerFaults timer_faults = find_timer_faults(trace, sites, timers);
  std::vector<WaitLine> waits = by_line(judge_waits(*this, timeline, timers), sites);
  std::vector<StallLine> stalls = find_stalls(*this, timeline, steps, timers);
  std::vector<LaunchRun> launch_bound_runs = find_launch_bound_runs(*this, timeline, recorder_cost, timers);
};

}  // namespace kerntime
