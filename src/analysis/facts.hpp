#pragma once

#include "analysis/launch_runs.hpp"
#include "analysis/timers/timer_faults.hpp"
#include "analysis/waits/stalls.hpp"
#include "analysis/waits/waits.hpp"

namespace kerntime {

// What rules and summaries share about one process, in the order in which it is worked out.
struct Facts {
  explicit Facts(const Trace& of) : trace(of) {}

  // Whether every call that bears on order was seen and understood. If not, no finding is certain.
  [[nodiscard]] bool order_is_known() const;

  const Trace& trace;
  Sites sites{trace};
  Order order{trace};
  Timeline timeline{trace, sites, order};
  std::vector<Timer> timers = find_timers(trace, sites, order, timeline);
  TimerFaults timer_faults = find_timer_faults(trace, sites, timers);
  std::vector<WaitLine> waits = by_line(judge_waits(trace, sites, timeline, timers), sites);
  std::vector<StallLine> stalls = find_stalls(trace, sites, timeline, timers);
  std::vector<LaunchRun> launch_bound_runs = find_launch_bound_runs(trace, sites, timeline);
};

}  // namespace kerntime
