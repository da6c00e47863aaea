#include "analysis/timers/timer_faults.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// A lone launch and its wait vary by tens of microseconds.
constexpr Time kLeastError = 50us;

// A timer that misses its work so often has that to mend first. Its runs are then far longer, and its first one of
// many.
constexpr std::size_t kManyMisses = 4;

// Groups runs by the line to mend: one end of the timer, seen from the function in which the timer is written.
// So a helper that times many things wrongly is one mistake, and two wrong uses of a stopwatch are two.
template <class End, class Keep>
std::vector<TimerRuns> by_mistake(const Sites& sites, const std::vector<Timer>& timers, End end, Keep keep) {
  std::vector<TimerRuns> mistakes;
  std::map<std::pair<SiteId, PositionId>, std::size_t> index;
  for (const Timer& timer : timers) {
    const CallId call = timer.*end;
    if (!keep(timer) || !sites.is_placed(call)) continue;
    const PositionId position = sites.position(sites.origin(call).frames[timer.key_frame(sites, call)]);
    const auto [entry, added] = index.try_emplace({sites.site(call), position}, mistakes.size());
    (added ? mistakes.emplace_back() : mistakes[entry->second]).push_back(&timer);
  }
  return mistakes;
}

bool is_a_fifth(const Trace& trace, const Timer& timer, Time part, Time least) {
  return part >= least && part * 5 >= timer.true_length(trace);
}

// Drops each mistake that the fix of another one also mends.
template <class Same>
void drop_repeats(std::vector<TimerRuns>& mistakes, Same same) {
  std::vector<Timer> firsts;
  firsts.reserve(mistakes.size());
  for (const TimerRuns& runs : mistakes) firsts.push_back(*runs.front());
  std::erase_if(mistakes, [&](const TimerRuns& runs) {
    const Timer& outer = *runs.front();
    return std::ranges::any_of(firsts, [&](const Timer& inner) { return same(inner, outer); });
  });
}

// Whether `part` is one in so many of all the runs together, or more.
bool is_one_in(int many, const Trace& trace, const TimerRuns& runs, Time Timer::*part) {
  Time parts{};
  Time lengths{};
  for (const Timer* timer : runs) {
    parts += timer->*part;
    lengths += timer->true_length(trace);
  }
  return parts >= kLeastError && parts * many >= lengths;
}

// Two runs time the same work if they end alike. A first run may begin with more, such as trials of variants.
using Ending = std::tuple<ShapeId, StreamId, bool>;
Ending ending_of(const Trace& trace, const Timer& timer) {
  if (!timer.last_kernel) return {};
  const Call& launch = trace.calls[timer.last_kernel];
  return {launch.kind == CallKind::launch ? trace.shape_of(launch) : ShapeId(), launch.stream,
          timer.last_kernel == timer.last_work};
}

std::set<ShapeId> kernels_in(const Trace& trace, const Timer& timer) {
  std::set<ShapeId> shapes;
  for (CallId id = timer.first_work; id <= timer.last_kernel; id = id.next()) {
    if (trace.calls[id].kind == CallKind::launch) shapes.insert(trace.shape_of(trace.calls[id]));
  }
  return shapes;
}

// With the same ending. Other kernels or buffers make another benchmark, and so may more launches on unknown buffers.
bool times_again(const Trace& trace, const Sites& sites, const Timer& first, const Timer& later) {
  if (later.first_work <= first.last_work || sites.path(later.stop) == sites.path(first.stop)) return false;
  if (!std::ranges::includes(kernels_in(trace, first), kernels_in(trace, later))) return false;
  if (sites.origin(first.last_kernel).through_framework) return true;  // it takes new buffers each time
  const auto buffers = [&](const Timer& timer) { return trace.arguments_of(trace.calls[timer.last_kernel]); };
  return std::ranges::equal(buffers(first), buffers(later), {}, &Argument::address, &Argument::address) &&
         (!buffers(first).empty() || later.kernels <= first.kernels);
}

// One timer runs twice, first round a few rounds of the work and then round many more.
bool is_burn_in(const Trace& trace, const TimerRuns& runs) {
  return runs.size() == 2 && runs.front()->kernels * 3 <= runs.back()->kernels * 2 &&
         std::ranges::includes(kernels_in(trace, *runs.front()), kernels_in(trace, *runs.back()));
}

// Start-up misleads no one if it is lost among the runs of its timer, or if another timer has the same work without it.
void find_start_up_faults(const Trace& trace, const Sites& sites, const std::vector<Timer>& timers,
                          TimerFaults& faults) {
  const auto has_start_up = [&](const Timer& timer) {
    return timer.stop && !timer.read_too_soon && !timer.failed_launch &&
           is_a_fifth(trace, timer, timer.start_up, kLeastError);
  };
  if (std::ranges::none_of(timers, has_start_up)) return;
  std::map<std::pair<Ending, PathId>, TimerRuns> alike;  // by the stop, since the first of a loop's laps starts outside
  std::map<Ending, TimerRuns> clean;
  std::map<PathId, std::size_t> later_misses;
  for (const Timer& timer : timers) {
    if (!timer.stop) continue;
    const Ending ending = ending_of(trace, timer);
    alike[{ending, sites.path(timer.stop)}].push_back(&timer);
    if (timer.missed.work && !has_start_up(timer)) ++later_misses[sites.path(timer.stop)];
    if (std::get<ShapeId>(ending) && !has_start_up(timer) && !timer.missed.work && !timer.beside_events)
      clean[ending].push_back(&timer);
  }
  std::unordered_set<const Timer*> misleading;
  for (const auto& [key, runs] : alike) {
    if (!is_one_in(20, trace, runs, &Timer::start_up) || later_misses[key.second] >= kManyMisses) continue;
    const TimerRuns& others = clean[key.first];
    const auto again = std::ranges::upper_bound(others, runs.back()->last_call(), {}, &Timer::last_call);
    const bool is_warm_up = (again != others.end() && times_again(trace, sites, *runs.back(), **again)) ||
                            (!has_start_up(*runs.back()) && is_burn_in(trace, runs));
    for (const Timer* timer : runs) {
      if (has_start_up(*timer)) (is_warm_up ? faults.warm_ups : misleading).insert(timer);
    }
  }
  faults.start_up =
      by_mistake(sites, timers, &Timer::start, [&](const Timer& timer) { return misleading.contains(&timer); });
  // One warm-up mends the timers round one, and those that begin beside it.
  drop_repeats(faults.start_up, [](const Timer& kept, const Timer& other) {
    const bool encloses = other.start < kept.start && kept.stop <= other.stop;
    const bool crosses = kept.start < other.start && other.start < kept.stop && kept.stop < other.stop;
    return (encloses || crosses) && kept.start_up * 2 >= other.start_up;
  });
}

}  // namespace

TimerFaults find_timer_faults(const Trace& trace, const Sites& sites, const std::vector<Timer>& timers) {
  TimerFaults faults;
  faults.wrong_events = by_mistake(sites, timers, &Timer::elapsed, [](const Timer& timer) {
    return timer.by_events() && (!timer.stop || timer.read_too_soon || timer.missed.work);
  });

  // Work that one timer misses is then waited for in the next, or missed by an outer one too. The same wait mends all.
  std::unordered_set<CallId> missed;
  faults.missing_work = by_mistake(sites, timers, &Timer::stop, [&](const Timer& timer) {
    return !timer.by_events() && timer.missed.work && missed.insert(timer.missed.work).second;
  });

  faults.earlier_work = by_mistake(sites, timers, &Timer::start, [](const Timer& timer) { return !timer.by_events(); });
  for (TimerRuns& runs : faults.earlier_work) {
    const auto is_right = [&](const Timer* timer) {
      return !is_a_fifth(trace, *timer, timer->waiting_for_earlier, kClockTolerance) ||
             missed.contains(timer->earlier_work);
    };
    // The first run may follow a warm-up. A few others among many are the GPU's hiccups.
    const bool first_is_wrong = !is_right(runs.front());
    const std::size_t all = runs.size();
    std::erase_if(runs, is_right);
    if (!first_is_wrong && runs.size() * 10 < all) runs.clear();
  }
  std::erase_if(faults.earlier_work, [](const TimerRuns& runs) { return runs.empty(); });
  drop_repeats(faults.earlier_work, [](const Timer& inner, const Timer& outer) {
    return inner.earlier_work == outer.earlier_work &&
           inner.start < outer.start;  // a wait before the first serves both
  });

  find_start_up_faults(trace, sites, timers, faults);

  faults.cpu_time = by_mistake(sites, timers, &Timer::stop, [](const Timer& timer) { return timer.counts_cpu_time; });
  std::erase_if(faults.cpu_time, [&](const TimerRuns& runs) { return !is_one_in(5, trace, runs, &Timer::asleep); });
  return faults;
}

}  // namespace kerntime
