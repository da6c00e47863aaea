#include <map>
#include <unordered_map>

#include "analysis/range_names.hpp"
#include "analysis/stretch.hpp"
#include "analysis/summaries/summaries.hpp"
#include "analysis/summaries/timer_reason.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using Why = TimerReason::Kind;
using Faults = std::unordered_map<const Timer*, Why>;

Faults faults_of(const TimerFaults& faults) {
  Faults found;
  const auto add = [&](const std::vector<TimerRuns>& mistakes, Why why) {
    for (const TimerRuns& runs : mistakes) {
      for (const Timer* timer : runs) found.emplace(timer, why);
    }
  };
  add(faults.earlier_work, Why::earlier_work);
  add(faults.cpu_time, Why::cpu_time);
  add(faults.start_up, Why::start_up);
  return found;
}

// Also for a timer whose mistake is reported on another line.
Why fault_of(const Facts& facts, const Faults& faults, const Timer& timer) {
  if (timer.read_too_soon) return Why::read_too_soon;
  if (timer.missed.work) return timer.by_events() ? Why::misses_stream : Why::misses_work;
  if (timer.failed_launch) return Why::failed_launch;
  if (const auto fault = faults.find(&timer); fault != faults.end()) return fault->second;
  const bool inherits =
      timer.waiting_for_earlier >= kClockTolerance && timer.waiting_for_earlier * 2 >= timer.true_length(facts.trace);
  return inherits ? Why::earlier_work : Why::none;
}

Spans launch_bound_time(const Facts& facts) {
  std::vector<Span> runs(facts.launch_bound_runs.size());
  std::ranges::transform(facts.launch_bound_runs, runs.begin(), &LaunchRun::span);
  return united(std::move(runs));
}

// What the summaries of all timers draw on.
struct Background {
  Faults faults;
  Spans launch_bound;
  RangeNames range_names;
  Stretch stretch;
};

bool measures_launching(const Facts& facts, const Spans& launch_bound, const Timer& timer) {
  if (timer.kernels <= 1) return false;
  return launch_bound.within(timer.on_host(facts.trace)) * 2 > timer.true_length(facts.trace);
}

// For a timer that covers its work, and has no known fault. "Right" needs the rest of its reading to be explained too.
TimerReason judge_reading(const Facts& facts, const TimerRuns& runs) {
  const auto sum = [&](auto part) {
    Time total{};
    for (const Timer* timer : runs)
      total += std::optional<Time>(timer->*part).value_or(timer->true_length(facts.trace));
    return total;
  };
  Time length{};
  for (const Timer* timer : runs) length += timer->true_length(facts.trace);
  if (const Time unknown = sum(&Timer::before_loading); unknown * 5 > length)
    return {.kind = Why::may_compile, .part = unknown, .length = length};
  if (runs.back()->counts_cpu_time)
    return {std::chrono::abs(sum(&Timer::reading) - sum(&Timer::probe_time) - length) * 5 > length
                ? Why::far_from_elapsed
                : Why::spins};
  const Time work = sum(&Timer::gpu_time);
  return {.kind = runs.back()->kernels > 0 && work * 2 < length ? Why::little_work : Why::none,
          .part = work,
          .length = length};
}

TimerReason judge(const Facts& facts, const Background& background, const TimerRuns& runs) {
  const auto is_wrong = [&](const Timer* timer) { return fault_of(facts, background.faults, *timer) != Why::none; };
  const auto is_launching = [&](const Timer* timer) {
    return measures_launching(facts, background.launch_bound, *timer);
  };
  const auto is_warm_up = [&](const Timer* timer) { return facts.timer_faults.warm_ups.contains(timer); };
  const auto is_unfollowed = [](const Timer* timer) { return static_cast<bool>(timer->unfollowed); };
  const auto runs_with = [&](auto holds) { return static_cast<std::size_t>(std::ranges::count_if(runs, holds)); };
  if (const auto wrong = std::ranges::find_if(runs, is_wrong); wrong != runs.end())
    return {fault_of(facts, background.faults, **wrong), runs_with(is_wrong)};
  if (const std::size_t count = runs_with(&Timer::crashed)) return {Why::crashed, count};
  if (const std::size_t count = runs_with(&Timer::beside_events)) return {Why::beside_events, count};
  if (const std::size_t count = runs_with(is_warm_up)) return {Why::warm_up, count};
  if (const std::size_t count = runs_with(is_launching)) return {Why::launching, count};
  if (const Pace pace = (*std::ranges::max_element(runs, {}, &Timer::pace))->pace; pace != Pace::unsteady)
    return {pace == Pace::each_step ? Why::rate : Why::laps};
  if (std::ranges::any_of(runs, &Timer::misses_little)) return {Why::misses_little};
  if (const auto unsure = std::ranges::find_if(runs, is_unfollowed); unsure != runs.end())
    return {.kind = Why::unfollowed, .call = facts.sites.name((*unsure)->unfollowed, {})};
  const Timer& last = *runs.back();
  if (last.covered_by && is_launch(facts.trace.calls[last.covered_by])) return {Why::polled};
  if (last.covered_by)
    return {.kind = Why::unpromised_wait, .call = facts.sites.name(last.covered_by, last.last_call())};
  if (last.evidence == Evidence::profilers) return {Why::profilers_own};
  return last.first_work ? judge_reading(facts, runs) : TimerReason{Why::host_only};
}

// None unless every run has one, or the median would not be of the same runs as the reading beside it. A lap that
// no wait ends has none either: a fix that lets the host run ahead would make it shorter, and wrong.
std::optional<Time> predicted_reading(const Prediction& prediction, const TimerRuns& runs) {
  std::vector<Time> times;
  for (const Timer* timer : runs) {
    const auto reading = prediction.readings.find(timer);
    if (reading == prediction.readings.end() || timer->pace != Pace::unsteady) return std::nullopt;
    times.push_back(reading->second);
  }
  return median(times);
}

// Events are reached once the work before them has run.
std::pair<Time, Time> typical_run(const Facts& facts, TimerRuns runs) {
  const auto middle = runs.begin() + std::ssize(runs) / 2;
  std::ranges::nth_element(runs, middle, {}, [](const Timer* timer) { return timer->reading; });
  const Timer& timer = **middle;
  const Span on_host = timer.on_host(facts.trace);
  if (!timer.by_events() || !timer.reading) return {on_host.start, on_host.end};
  const std::optional<Span> last =
      timer.last_work && !timer.missed.work ? facts.timeline.on_gpu(timer.last_work) : std::nullopt;
  const Time end = std::max(on_host.end, last.value_or(on_host).end);
  return {end - std::max(*timer.reading, Time(0)), end};
}

TimerSummary summarize(const Facts& facts, const Background& background, const Prediction& prediction,
                       const TimerRuns& runs) {
  const Timer& first = *runs.front();
  const TextId range = facts.timeline.range_of(first.start);
  TimerSummary summary{
      .by_events = first.by_events(),
      .start = first.place_of(facts.sites, first.start),
      .stop = first.place_of(facts.sites, first.stop),
      .range = std::string(runs.size() > 1 ? background.range_names.shown(range) : facts.trace.text(range)),
      .count = runs.size(),
      .kernels = runs.back()->kernels};
  const auto median_of = [&](auto field) {
    std::vector<Time> times;
    for (const Timer* timer : runs) {
      if (const std::optional<Time> time = timer->*field) times.push_back(*time);
    }
    return median(times);
  };
  summary.reading = median_of(&Timer::reading);
  summary.gpu_time = median_of(&Timer::gpu_time);
  summary.typical_run = typical_run(facts, runs);
  summary.recorder = facts.visibility.recorded_by();
  summary.probe_time = median_of(&Timer::probe_time).value_or(Time(0));
  std::vector<Time> added;
  for (const Timer* timer : runs)
    added.push_back(timer->first_work ? background.stretch.between(timer->first_work, timer->last_work) : Time(0));
  summary.stretch = median(added).value_or(Time(0));
  summary.reason = std::make_shared<TimerReason>(judge(facts, background, runs));
  summary.verdict = summary.reason->verdict();
  if (summary.verdict == TimerVerdict::right || summary.verdict == TimerVerdict::launching)
    summary.predicted = predicted_reading(prediction, runs);
  return summary;
}

}  // namespace

std::vector<TimerSummary> summarize_timers(const Facts& facts, const Prediction& prediction) {
  std::map<std::pair<PathId, PathId>, TimerRuns> by_ends;
  for (const Timer& timer : facts.timers) {
    if (timer.stop) by_ends[{facts.sites.path(timer.start), facts.sites.path(timer.stop)}].push_back(&timer);
  }
  if (by_ends.empty()) return {};
  const Background background{faults_of(facts.timer_faults), launch_bound_time(facts), RangeNames(facts.trace),
                              Stretch(facts, facts.timeline)};
  std::vector<TimerSummary> summaries;  // in the program's order, which is how paths are numbered
  summaries.reserve(by_ends.size());
  for (const auto& [ends, runs] : by_ends) summaries.push_back(summarize(facts, background, prediction, runs));
  return summaries;
}

}  // namespace kerntime
