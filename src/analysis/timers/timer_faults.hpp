// Which runs of which timers are wrong, and how. The rules and the list of timers must agree on this.
#pragma once

#include <unordered_set>
#include <vector>

#include "analysis/timers/timers.hpp"

namespace kerntime {

// The runs of one mistake, in order.
using TimerRuns = std::vector<const Timer*>;

struct TimerFaults {
  std::vector<TimerRuns> missing_work, earlier_work, start_up, cpu_time, wrong_events;
  std::unordered_set<const Timer*> warm_ups;  // they include start-up, but their work is timed again
};

TimerFaults find_timer_faults(const Trace& trace, const Sites& sites, const std::vector<Timer>& timers);

}  // namespace kerntime
