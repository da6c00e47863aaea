// A timer round each step of a loop needs no wait once the GPU holds the host back, by a full queue or by a wait in
// mid-step: each step then misses as much of its own work as it inherits from the step before.
#include <map>

#include "analysis/timers/timers.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kFewestSteps = 4;

bool has_work_or_wait_between(const Trace& trace, const Timeline& timeline, const Timer& first, const Timer& next) {
  for (CallId id = first.stop; id < next.start; id = timeline.next(id)) {
    if (is_work(trace, trace.calls[id]) || is_wait(trace, trace.calls[id])) return true;
  }
  return false;
}

// `progress` is how much later its work ended than that of the lap before.
struct Lap {
  const Timer* timer;
  Time length, progress;
};

// How far the GPU was behind the host when the timer stopped.
Time backlog_of(const Timer& timer) { return timer.missed.error.value_or(Time(0)); }

Pace pace_of_laps(std::span<const Lap> laps, bool tiles, bool through_framework) {
  std::vector<Time> lengths;
  Time timed{};
  Time progress{};
  Time busy{};
  bool waits = false;
  for (const Lap& lap : laps) {
    timed += lengths.emplace_back(lap.length);
    progress += lap.progress;
    busy += lap.timer->gpu_time.value_or(Time(0));
    waits |= lap.timer->blocked > Time(0);
  }
  if (timed * 10 < progress * 9) return Pace::unsteady;
  const bool is_even = median(lengths).value_or(Time(0)) * std::ssize(lengths) * 10 >= progress * 8;
  // A GPU that merely keeps up is timed by no one, unless a framework chose the kernels and the step is what is timed.
  const bool is_held = tiles && (waits || busy * 2 >= progress);
  if (is_even && (is_held || through_framework)) return Pace::each_step;
  return is_held ? Pace::in_sum : Pace::unsteady;
}

// The queue may take the first half of the loop to fill. It runs down whenever the host pauses, and then fills again.
Pace pace_of(const Program& program, const Timeline& timeline, std::span<Timer* const> runs) {
  if (runs.size() < kFewestSteps) return Pace::unsteady;
  const Trace& trace = program.trace;
  const auto work_end = [&](const Timer& timer) { return trace.calls[timer.stop].enter + backlog_of(timer); };
  std::vector<Lap> later;
  std::vector<Lap> undisturbed;
  Time deepest{};
  bool tiles = true;
  for (std::size_t at = 1; at < runs.size(); ++at) {
    const Timer& before = *runs[at - 1];
    const Timer& timer = *runs[at];
    deepest = std::max(deepest, backlog_of(before));
    if (at < runs.size() / 2) continue;
    if (timer.missed.work && !timer.missed.error) return Pace::unsteady;
    tiles = tiles && !has_work_or_wait_between(trace, timeline, before, timer);
    later.push_back({&timer, timer.on_host(trace).length(), work_end(timer) - work_end(before)});
    const bool has_run_down = std::min(backlog_of(before), backlog_of(timer)) * 10 < deepest * 9;
    if (!has_run_down || backlog_of(timer) * 10 > deepest * 11) undisturbed.push_back(later.back());
  }
  const bool through_framework = program.sites.origin(runs.back()->stop).through_framework;
  if (undisturbed.size() * 2 > later.size() && pace_of_laps(undisturbed, tiles, through_framework) == Pace::each_step)
    return Pace::each_step;
  return pace_of_laps(later, tiles, through_framework);
}

// Other work or a pause may interrupt a loop, as between epochs. A few short stretches do not spoil the rest.
Pace pace_of_stretches(const Program& program, const Timeline& timeline, std::span<Timer* const> runs) {
  const Trace& trace = program.trace;
  Pace pace = Pace::each_step;
  std::size_t steady = 0;
  for (std::size_t from = 0, at = 1; at <= runs.size(); ++at) {
    const Span lap = runs[at - 1]->on_host(trace);
    if (at < runs.size() && runs[at]->on_host(trace).start - lap.end <= lap.length() &&
        !has_work_or_wait_between(trace, timeline, *runs[at - 1], *runs[at]))
      continue;
    if (const Pace own = pace_of(program, timeline, runs.subspan(from, at - from)); own != Pace::unsteady) {
      pace = std::min(pace, own);
      steady += at - from;
    }
    from = at;
  }
  return steady * 10 >= runs.size() * 9 ? pace : Pace::unsteady;
}

}  // namespace

void accept_steady_rates(const Program& program, const Timeline& timeline, std::vector<Timer>& timers) {
  std::map<std::pair<ThreadId, PathId>, std::vector<Timer*>> loops;
  for (Timer& timer : timers)
    loops[{program.trace.calls[timer.stop].thread, program.sites.path(timer.stop)}].push_back(&timer);
  for (const auto& [stop, runs] : loops) {
    Pace pace = pace_of(program, timeline, runs);
    if (pace == Pace::unsteady) pace = pace_of_stretches(program, timeline, runs);
    if (pace == Pace::unsteady) continue;
    const Timer* before = nullptr;
    for (Timer* timer : runs) {
      const bool from_before_window = !timer->earlier_work && timer->waiting_for_earlier > Time(0);
      const bool inherits = from_before_window || (before != nullptr && before->start < timer->earlier_work &&
                                                   timer->earlier_work < before->stop);
      if (timer->missed.work || timer->misses_little || inherits) timer->pace = pace;
      timer->missed = {};
      timer->misses_little = false;
      if (inherits) timer->waiting_for_earlier = {};
      before = timer;
    }
  }
}

}  // namespace kerntime
