#include "analysis/timers/timers.hpp"

#include <algorithm>
#include <set>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

void clear_faults(Timer& timer) {
  timer.missed = {};
  timer.failed_launch = timer.read_too_soon = false;
  timer.waiting_for_earlier = timer.start_up = timer.asleep = {};
}

// A clock round the very work that right events time shows how soon the calls return, as in NVIDIA's asyncAPI sample.
void accept_launch_timers(std::vector<Timer>& clocks, const std::vector<Timer>& events) {
  if (clocks.empty()) return;
  std::set<std::pair<CallId, CallId>> timed;
  for (const Timer& timer : events) {
    if (timer.reading && !timer.read_too_soon && !timer.missed.work) timed.emplace(timer.first_work, timer.last_work);
  }
  for (Timer& timer : clocks) {
    timer.beside_events = timer.missed.work && timed.contains({timer.first_work, timer.last_work});
    if (!timer.beside_events) continue;
    timer.missed = {};
    timer.start_up = {};
  }
}

}  // namespace

Time Timer::true_length(const Trace& trace) const {
  // clock() counts processor time, so its reading cannot be compared with anything else.
  const Time wall = by_events() ? reading.value_or(Time(0)) : on_host(trace).length();
  return std::max(wall - probe_time, Time(0)) + missed.error.value_or(Time(0));
}

std::size_t Timer::key_frame(const Sites& sites, CallId call) const {
  return by_events() ? 0 : sites.origin(call).frames.size() - 1 - callers;
}

Place Timer::place_of(const Sites& sites, CallId end) const {
  const Sites::End which = evidence >= Evidence::guess ? Sites::End::neither
                           : end == start              ? Sites::End::start
                                                       : Sites::End::stop;
  return sites.place(end, key_frame(sites, end), which);
}

std::vector<Timer> find_timers(const Program& program, const Order& order, const Timeline& timeline) {
  std::vector<Timer> timers = find_host_timers(program, order, timeline);
  const std::vector<Timer> by_events = find_event_timers(program.trace, program.sites, order, timeline);
  accept_launch_timers(timers, by_events);
  std::ranges::inplace_merge(timers, timers.insert(timers.end(), by_events.begin(), by_events.end()), {},
                             &Timer::last_call);
  for (Timer& timer : timers) {
    if (timer.crashed) clear_faults(timer);
  }
  return timers;
}

void WorkTally::add(CallId work, bool covered) {
  const Call& call = trace_.calls[work];
  ++(is_launch(call) ? timer_.kernels : timer_.transfers);
  timer_.first_work = std::min(timer_.first_work, work);  // none is the highest
  if (!timer_.last_work || work > timer_.last_work) timer_.last_work = work;
  if (is_launch(call) && (!timer_.last_kernel || work > timer_.last_kernel)) timer_.last_kernel = work;
  const std::optional<Span> gpu = timeline_.on_gpu(work);
  if (gpu) busy_.add(*gpu);
  all_timed_ &= gpu || call.kind == CallKind::prefetch;  // a prefetch has no record

  Missed& missed = timer_.missed;
  if (covered) {
    missed.some_covered = true;
    return;
  }
  const bool ends_last = !gpu || gpu->end >= last_missed_end_;
  const bool had_kernel = missed.work && is_launch(trace_.calls[missed.work]);
  if (!missed.work || (is_launch(call) == had_kernel ? ends_last : !had_kernel)) missed.work = work;
  if (gpu) last_missed_end_ = std::max(last_missed_end_, gpu->end);
}

void WorkTally::finish(std::optional<Time> stopped) {
  timer_.gpu_time = timer_.missed.error = std::nullopt;
  if (!all_timed_ || !trace_.covers(Aspect::gpu_work)) return;
  timer_.gpu_time = busy_.total();
  if (last_missed_end_ != Time::min() && stopped) timer_.missed.error = Span{*stopped, last_missed_end_}.length();
}

}  // namespace kerntime
