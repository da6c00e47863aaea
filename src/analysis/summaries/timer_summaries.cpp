#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "analysis/range_names.hpp"
#include "analysis/summaries/summaries.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using Faults = std::unordered_map<const Timer*, std::string_view>;

Faults faults_of(const TimerFaults& faults) {
  Faults found;
  const auto add = [&](const std::vector<TimerRuns>& mistakes, std::string_view words) {
    for (const TimerRuns& runs : mistakes) {
      for (const Timer* timer : runs) found.emplace(timer, words);
    }
  };
  add(faults.earlier_work, "It includes waiting for earlier work.");
  add(faults.start_up, "It includes start-up.");
  return found;
}

// Also for a timer whose mistake is reported on another line.
std::string_view fault_of(const Facts& facts, const Faults& faults, const Timer& timer) {
  if (timer.read_too_soon) return "It is read before the GPU is known to have reached it.";
  if (timer.missed.work)
    return timer.by_events() ? "It leaves out work on another stream." : "It stops before its work has run.";
  if (timer.failed_launch) return "A launch inside it failed.";
  if (const auto fault = faults.find(&timer); fault != faults.end()) return fault->second;
  const bool inherits =
      timer.waiting_for_earlier >= kClockTolerance && timer.waiting_for_earlier * 2 >= timer.true_length(facts.trace);
  return inherits ? "It includes waiting for earlier work." : "";
}

Spans launch_bound_time(const Facts& facts) {
  std::vector<Span> runs(facts.launch_bound_runs.size());
  std::ranges::transform(facts.launch_bound_runs, runs.begin(), &LaunchRun::span);
  std::ranges::sort(runs, {}, &Span::start);
  Spans all;
  for (const Span& run : runs) all.add(run);
  return all;
}

// What the summaries of all timers draw on.
struct Background {
  Faults faults;
  Spans launch_bound;
  RangeNames range_names;
};

bool measures_launching(const Facts& facts, const Spans& launch_bound, const Timer& timer) {
  if (timer.kernels <= 1) return false;
  const Span span{facts.trace.calls[timer.start].enter, facts.trace.calls[timer.stop].enter};
  return launch_bound.within(span) * 2 > timer.true_length(facts.trace);
}

void judge(const Facts& facts, const Background& background, const TimerRuns& runs, TimerSummary& summary) {
  const Faults& faults = background.faults;
  const auto is_wrong = [&](const Timer* timer) { return !fault_of(facts, faults, *timer).empty(); };
  const Timer& last = *runs.back();
  const auto is_launching = [&](const Timer* timer) {
    return measures_launching(facts, background.launch_bound, *timer);
  };
  const auto say = [&](const char* verdict, std::string_view explanation, auto holds) {
    summary.verdict = verdict;
    summary.explanation = explanation;
    if (const auto count = std::ranges::count_if(runs, holds); count < std::ssize(runs))
      summary.explanation += fmt::format(" That is so in {} of its {}.", count, counted(runs.size(), "run"));
  };
  summary.verdict = "right";
  if (const auto wrong = std::ranges::find_if(runs, is_wrong); wrong != runs.end()) {
    say("wrong", fault_of(facts, faults, **wrong), is_wrong);
  } else if (std::ranges::any_of(runs, &Timer::crashed)) {
    say("unjudged", "A kernel crashed, so its reading means nothing.", &Timer::crashed);
  } else if (std::ranges::any_of(runs, is_launching)) {
    say("launching", "It measured launching, not the kernels.", is_launching);
  } else if (std::ranges::any_of(runs, &Timer::is_rate)) {
    summary.explanation = "No wait ends it, but the loop keeps pace with the GPU, so it is right on average.";
  } else if (std::ranges::any_of(runs, &Timer::misses_little)) {
    summary.verdict = "unjudged";
    summary.explanation =
        "No wait that was recorded covers all its work, but that changed the reading by little or nothing.";
  } else if (const auto unsure =
                 std::ranges::find_if(runs, [](const Timer* timer) { return static_cast<bool>(timer->unfollowed); });
             unsure != runs.end()) {
    summary.verdict = "unjudged";
    summary.explanation =
        fmt::format("No wait is known to cover all its work, but kerntime cannot follow the order that {} may make.",
                    facts.sites.name((*unsure)->unfollowed, {}));
  } else if (last.excuse) {
    summary.verdict = "unjudged";
    summary.explanation =
        is_launch(facts.trace.calls[last.excuse])
            ? "No wait covers its kernel. It is right only if the host polls a flag that the kernel sets."
            : fmt::format("It is right only as long as {} waits, which CUDA does not promise.",
                          facts.sites.name(last.excuse, last.last_call()));
  } else if (last.evidence == Evidence::profilers) {
    summary.explanation = "It is the profiler's own, round all that it recorded, and is right.";
  } else if (last.kernels + last.transfers == 0) {
    summary.explanation = "It times host code only.";
  }
}

// None unless every run has one, or the median would not be of the same runs as the reading beside it.
std::optional<Time> predicted_reading(const Prediction& prediction, const TimerRuns& runs) {
  std::vector<Time> times;
  for (const Timer* timer : runs) {
    const auto reading = prediction.readings.find(timer);
    if (reading == prediction.readings.end()) return std::nullopt;
    times.push_back(reading->second);
  }
  return median(times);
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
  summary.imported = facts.trace.imported.has_value();
  summary.probe_time = median_of(&Timer::probe_time).value_or(Time(0));
  judge(facts, background, runs, summary);
  if (summary.verdict == "right" || summary.verdict == "launching")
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
  const Background background{faults_of(facts.timer_faults), launch_bound_time(facts), RangeNames(facts.trace)};
  std::vector<TimerSummary> summaries;  // in the program's order, which is how paths are numbered
  summaries.reserve(by_ends.size());
  for (const auto& [ends, runs] : by_ends) summaries.push_back(summarize(facts, background, prediction, runs));
  return summaries;
}

}  // namespace kerntime
