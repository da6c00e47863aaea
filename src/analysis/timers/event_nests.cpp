#include "analysis/timers/event_nests.hpp"

#include <algorithm>
#include <unordered_map>

#include "resolve/semantics.hpp"

namespace kerntime {

std::vector<Nest> nests_of(const Trace& trace, const Order& order, std::vector<Timer>& timers) {
  Table<Call, std::uint32_t> uses(timers.empty() ? 0 : trace.calls.size());
  std::vector<Timer*> recorded;
  for (Timer& timer : timers) {
    if (!timer.stop) continue;
    recorded.push_back(&timer);
    ++uses[timer.start];
    ++uses[timer.stop];
  }
  const auto shares_start = [&](const Timer* timer) { return uses[timer->start] >= uses[timer->stop]; };
  const auto shared = [&](const Timer* timer) {
    return std::pair(shares_start(timer) ? timer->start : timer->stop, shares_start(timer));
  };
  std::ranges::sort(recorded, {}, [&](const Timer* timer) {
    return std::pair(shared(timer), timer->stop.index() - timer->start.index());
  });
  const auto holds = [&](const Timer& outer, const Timer& inner) {
    if (outer.start == inner.start) return outer.stop == inner.stop || order.before(inner.stop, outer.stop);
    return trace.calls[outer.start].thread == trace.calls[inner.start].thread && order.before(outer.start, inner.start);
  };

  std::vector<Nest> nests;
  std::map<StreamId, std::size_t> by_stream;  // of the event that is not shared
  std::size_t latest = 0;
  for (std::size_t at = 0; at < recorded.size(); ++at) {
    Timer* timer = recorded[at];
    const bool is_first = at == 0 || shared(recorded[at - 1]) != shared(timer);
    if (is_first) by_stream.clear();
    const StreamId stream = trace.calls[shares_start(timer) ? timer->stop : timer->start].stream;
    std::size_t& nest = by_stream.try_emplace(stream, latest).first->second;
    if (is_first || !holds(*timer, *nests[nest].back())) {
      nest = nests.size();
      nests.emplace_back();
    }
    nests[latest = nest].push_back(timer);
  }
  return nests;
}

void NestWalk::restart() {
  start_ = next_ = {};
  all_ordered_ = true;
  failed_launch_ = false;
  ahead_.clear();
}

void NestWalk::widen_to(const Timer& timer, bool starts_at_once, const Visit& visit) {
  if (!start_) next_ = timer.start;
  if (start_ && timer.start != start_) walk(timer.start, start_, timer, starts_at_once, visit);
  start_ = timer.start;
  // A stream's work finishes in order, so only the oldest needs a look.
  for (auto stream = ahead_.begin(); stream != ahead_.end();) {
    std::deque<CallId>& work = stream->second;
    for (; !work.empty() && order_.before(work.front(), timer.stop); work.pop_front()) visit(work.front(), true);
    stream = work.empty() ? ahead_.erase(stream) : std::next(stream);
  }
  next_ = walk(next_, timer.stop, timer, starts_at_once, visit);
}

// Gives the thread's first call from `until` on.
CallId NestWalk::walk(CallId from, CallId until, const Timer& timer, bool starts_at_once, const Visit& visit) {
  CallId id = from;
  for (; id < until; id = timeline_.next(id)) {
    const Call& call = trace_.calls[id];
    failed_launch_ |= is_launch(call) && call.result != kSuccess;
    if (id == timer.start || !is_work(trace_, call)) continue;
    const bool follows_start = order_.before(timer.start, id);
    const bool precedes_stop = order_.before(id, timer.stop);
    const bool started = follows_start || starts_at_once;
    all_ordered_ &= follows_start && precedes_stop;
    if (!visit(id, started && precedes_stop) && started) ahead_[call.stream].push_back(id);
  }
  return id;
}

}  // namespace kerntime
