// Lines that do not look like waits, but blocked until GPU work had finished.
#pragma once

#include <vector>

#include "analysis/account/steps.hpp"
#include "analysis/timers/timers.hpp"
#include "resolve/program.hpp"

namespace kerntime {

struct Stall {
  CallId call;
  CallId work;  // what ended just before it returned
  Time blocked{};
};

// All the stalls of one site.
struct StallLine {
  std::vector<Stall> stalls;
  std::size_t runs = 0;     // of the line that stalled. In a library, one run may stall several times
  std::size_t harmful = 0;  // stalls that neither a timer nor a wait straight after them makes harmless
  std::size_t timed = 0;    // stalls that a clock read or an event follows at once

  // Once or twice is setting up. The rule and the list of waits both go by this.
  [[nodiscard]] bool is_hidden_wait() const { return timed * 2 < harmful && std::min(harmful, runs) >= 3; }
};

// In the order in which the lines first stalled. Empty without GPU times.
std::vector<StallLine> find_stalls(const Program& program, const Timeline& timeline, const Steps& steps,
                                   const std::vector<Timer>& timers);

// The wall time lost because `wait` held the host until `work` had ended: the GPU then sat idle, which the host could
// have prevented by running ahead for no longer than it was held.
std::optional<Time> time_lost(const Trace& trace, const Timeline& timeline, CallId wait, CallId work);

}  // namespace kerntime
