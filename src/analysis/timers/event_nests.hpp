// Programs often time every step from one first event. Looking through each such timer by itself would take time as the
// square of their number, so those that hold one another are looked through together, each adding only what is new.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "analysis/timers/timers.hpp"

namespace kerntime {

// Event timers that share one event, innermost first. Each brackets at least the work that the one before it does, or
// NestWalk::can_widen_to says otherwise.
using Nest = std::vector<Timer*>;

// Each timer whose events were recorded is in one of them.
std::vector<Nest> nests_of(const Trace& trace, const Order& order, std::vector<Timer>& timers);

// Goes through the work that the first event's thread submitted inside ever wider timers.
class NestWalk {
 public:
  // Gets work and whether the timer brackets it. If it returns false, it gets the work again once a wider timer does.
  using Visit = std::function<bool(CallId work, bool brackets)>;

  NestWalk(const Trace& trace, const Order& order, const Timeline& timeline)
      : trace_(trace), order_(order), timeline_(timeline) {}

  // Whether all that was said of the work so far also holds for this timer, the next of its nest.
  [[nodiscard]] bool can_widen_to(const Timer& timer) const { return !start_ || timer.start == start_ || all_ordered_; }
  void restart();

  // `starts_at_once`: the first event precedes all later work, whatever its stream.
  void widen_to(const Timer& timer, bool starts_at_once, const Visit& visit);

  [[nodiscard]] bool has_failed_launch() const { return failed_launch_; }

 private:
  CallId walk(CallId from, CallId until, const Timer& timer, bool starts_at_once, const Visit& visit);

  const Trace& trace_;
  const Order& order_;
  const Timeline& timeline_;
  CallId start_, next_;
  bool all_ordered_ = true;  // all work so far follows the first event and precedes the second, by CUDA's guarantees
  bool failed_launch_ = false;
  std::map<StreamId, std::deque<CallId>> ahead_;  // work that a later second event may yet follow
};

}  // namespace kerntime
