#include "analysis/waits/stalls.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "resolve/pairing/pairing.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr Time kShortestStall = 2 * kClockTolerance;

bool could_hide_a_wait(const Trace& trace, const Sites& sites, CallId id) {
  const Call& call = trace.calls[id];
  if (call.exit - call.enter < kShortestStall || !sites.is_placed(id) || sites.origin(id).deliberate) return false;
  // A framework's cache grows only once.
  if (call.kind == CallKind::allocate && sites.origin(id).through_framework) return false;
  if (is_wait(trace, call)) return !sites.origin(id).direct || call.kind == CallKind::memset;
  const bool plain_copy = call.kind == CallKind::copy && !call.has(CallFlag::async) && sites.origin(id).direct;
  return blocking_of(trace, call) == Blocking::maybe && !plain_copy && call.kind != CallKind::end_context &&
         call.kind != CallKind::opaque;
}

struct Ending {
  Time time;
  CallId work;
};

// The work, submitted before the call, that ended last while the call lasted. A line's own copies are its job.
std::optional<Ending> last_ending_in(const std::vector<Ending>& endings, const Trace& trace, const Sites& sites,
                                     CallId id) {
  const Call& call = trace.calls[id];
  auto ending = std::ranges::upper_bound(endings, call.exit + kClockTolerance, {}, &Ending::time);
  while (ending != endings.begin() && (--ending)->time >= call.enter + kShortestStall) {
    const bool own_copy = !is_launch(trace.calls[ending->work]) && sites.site(ending->work) == sites.site(id);
    if (ending->work < id && !own_copy && trace.calls[ending->work].context == call.context) return *ending;
  }
  return std::nullopt;
}

// A call that is slow for its own reasons goes on long after the work has ended, or returns while more is running.
bool was_held(const Trace& trace, const Timeline& timeline, CallId id, const Ending& ending) {
  const Call& call = trace.calls[id];
  if (is_wait(trace, call)) return true;
  if (call.kind == CallKind::copy) {
    const std::optional<Span> own = timeline.on_gpu(id);
    return own && own->start >= ending.time - kClockTolerance && own->start <= call.exit + kClockTolerance;
  }
  const Span rest{ending.time + kClockTolerance, call.exit};
  return ending.time - call.enter >= rest.length() / 4 && timeline.gpu_busy().within(rest) <= rest.length() / 2;
}

// The first call after the run of the line that `id` belongs to. In a loop, a run ends where a stack comes again.
CallId after_the_line(const Trace& trace, const Sites& sites, const Timeline& timeline, CallId id) {
  constexpr int kLongestRun = 64;
  CallId next = timeline.next(id);
  for (int step = 0; step < kLongestRun && next && sites.site(next) == sites.site(id); ++step) {
    if (trace.calls[next].stack == trace.calls[id].stack) break;
    next = timeline.next(next);
  }
  return next;
}

// A clock read or a timer's event that comes before any more work.
CallId timer_from(const Trace& trace, const Sites& sites, const Timeline& timeline,
                  const std::unordered_set<CallId>& timer_events, CallId first, SiteId line) {
  for (CallId id = first; id && !is_work(trace, trace.calls[id]) && sites.site(id) != line; id = timeline.next(id)) {
    if (is_wait(trace, trace.calls[id])) break;  // the timer has a wait of its own
    if (is_own_read(trace, sites, id) || timer_events.contains(id)) return id;
  }
  return {};
}

// A library routine makes its last call once a run. A Python package may loop, as model.cuda() does over the weights,
// so its run lasts until the thread has called CUDA from another line, or a trainer's step has ended. Runs with no
// stall do not count: a library may wait many times in its first run and never again.
void count_runs(const Program& program, const Steps& steps, const std::unordered_map<SiteId, std::size_t>& index,
                std::vector<StallLine>& lines) {
  const Trace& trace = program.trace;
  const Sites& sites = program.sites;
  Table<Call, bool> stalled(trace.calls.size());
  for (const StallLine& line : lines) {
    for (const Stall& stall : line.stalls) stalled[stall.call] = true;
  }
  struct Routine {
    StackId last;
    bool has_stalled = false;
  };
  std::unordered_map<PathId, Routine> routines;
  for (const CallId id : ids(trace.calls)) {
    if (index.contains(sites.site(id))) routines[sites.path(id)].last = trace.calls[id].stack;
  }

  constexpr std::size_t kFewestInATrainersStep = 8;  // a loop over weights has a copy, a cast and a wait
  const auto step_of = [&](CallId id) {
    return steps.has_kernels && steps.kinds >= kFewestInATrainersStep
               ? std::ranges::upper_bound(steps.steady, trace.calls[id].enter, {}, &Span::end)
               : steps.steady.end();
  };
  Table<Thread, std::vector<CallId>> package_run(trace.threads.size());  // its first stall at each site
  for (const CallId id : ids(trace.calls)) {
    const Origin& origin = sites.origin(id);
    std::vector<CallId>& run = package_run[trace.calls[id].thread];
    if (!run.empty() && sites.is_placed(id) &&
        (origin.frames != sites.origin(run.front()).frames || step_of(id) != step_of(run.front()))) {
      run.clear();
    }
    const auto line = index.find(sites.site(id));
    if (line == index.end()) continue;
    bool counts = stalled[id];
    if (origin.in_package && program.sees(Sight::lines)) {
      counts &= std::ranges::none_of(run, [&](CallId seen) { return sites.site(seen) == sites.site(id); });
      if (counts) run.push_back(id);
    } else if (!origin.direct) {
      Routine& routine = routines[sites.path(id)];
      routine.has_stalled |= stalled[id];
      counts = trace.calls[id].stack == routine.last && std::exchange(routine.has_stalled, false);
    }
    lines[line->second].runs += counts ? 1 : 0;
  }
}

}  // namespace

std::vector<StallLine> find_stalls(const Program& program, const Timeline& timeline, const Steps& steps,
                                   const std::vector<Timer>& timers) {
  const Trace& trace = program.trace;
  const Sites& sites = program.sites;
  std::vector<CallId> suspects;
  for (const CallId id : ids(trace.calls)) {
    if (could_hide_a_wait(trace, sites, id)) suspects.push_back(id);
  }
  if (suspects.empty()) return {};
  std::vector<Ending> endings;
  for (const Activity& activity : trace.activities) {
    if (activity.on_gpu() && activity.call) endings.push_back({activity.end, activity.call});
  }
  if (!std::ranges::is_sorted(endings, {}, &Ending::time)) std::ranges::stable_sort(endings, {}, &Ending::time);
  std::unordered_set<CallId> timer_events;
  for (const Timer& timer : timers) {
    if (timer.by_events()) timer_events.insert({timer.start, timer.stop});
  }

  std::vector<StallLine> lines;
  std::unordered_map<SiteId, std::size_t> index;
  for (const CallId id : suspects) {
    const std::optional<Ending> ending = last_ending_in(endings, trace, sites, id);
    if (!ending || !was_held(trace, timeline, id, *ending)) continue;
    const auto [entry, added] = index.try_emplace(sites.site(id), lines.size());
    StallLine& line = added ? lines.emplace_back() : lines[entry->second];
    const Call& call = trace.calls[id];
    line.stalls.push_back({id, ending->work, std::min(ending->time, call.exit) - call.enter});

    const CallId next = after_the_line(trace, sites, timeline, id);
    if (timer_from(trace, sites, timeline, timer_events, next, sites.site(id))) {
      ++line.timed;
    } else if (!next || !is_explicit_wait(trace.calls[next]) || !sites.origin(next).direct) {
      ++line.harmful;
    }
  }
  count_runs(program, steps, index, lines);
  return lines;
}

std::optional<Time> time_lost(const Trace& trace, const Timeline& timeline, CallId wait, CallId work) {
  const Call& call = trace.calls[wait];
  const std::optional<Span> gpu = work ? timeline.on_gpu(work) : std::nullopt;
  if (!timeline.has_gpu_times(span_of(call))) return std::nullopt;
  const Time from = std::clamp(gpu ? gpu->end : call.enter, call.enter, call.exit);
  const Time resumed = timeline.gpu_busy().first_from(call.exit).value_or(call.exit);
  return std::min(call.exit - call.enter, timeline.idle({from, resumed}));
}

}  // namespace kerntime
