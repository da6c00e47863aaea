// The rules. Each is a pure function of the facts, in a file of its own. docs/rules.md defines them.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "analysis/facts.hpp"
#include "analysis/results.hpp"
#include "base/words.hpp"
#include "resolve/frameworks.hpp"

namespace kerntime::rules {

inline constexpr Rule kTimerMissesGpuWork{"timer-misses-gpu-work", Severity::error};
inline constexpr Rule kTimerIncludesEarlierWork{"timer-includes-earlier-work", Severity::error};
inline constexpr Rule kTimerIncludesStartup{"timer-includes-startup", Severity::warning};
inline constexpr Rule kEventsMissGpuWork{"events-miss-gpu-work", Severity::error};
inline constexpr Rule kMissingSync{"missing-sync", Severity::error};
inline constexpr Rule kLaunchFailed{"launch-failed", Severity::error};
inline constexpr Rule kKernelCrashed{"kernel-crashed", Severity::error};
inline constexpr Rule kRedundantSync{"redundant-sync", Severity::warning};
inline constexpr Rule kHiddenSync{"hidden-sync", Severity::warning};
inline constexpr Rule kLaunchBound{"launch-bound", Severity::warning};
inline constexpr Rule kGpuStarved{"gpu-starved", Severity::warning};
inline constexpr Rule kUnderfilledGpu{"underfilled-gpu", Severity::note};

inline constexpr std::array kRules = {kTimerMissesGpuWork,   kTimerIncludesEarlierWork,
                                      kTimerIncludesStartup, kEventsMissGpuWork,
                                      kMissingSync,          kLaunchFailed,
                                      kKernelCrashed,        kRedundantSync,
                                      kHiddenSync,           kLaunchBound,
                                      kGpuStarved,           kUnderfilledGpu};

using Findings = std::vector<Finding>;

Findings timer_misses_gpu_work(const Facts& facts);
Findings timer_includes_earlier_work(const Facts& facts);
Findings timer_includes_startup(const Facts& facts);
Findings events_miss_gpu_work(const Facts& facts);
Findings missing_sync(const Facts& facts);
Findings launch_failed(const Facts& facts);
Findings kernel_crashed(const Facts& facts);
Findings redundant_sync(const Facts& facts);
Findings hidden_sync(const Facts& facts);
Findings launch_bound(const Facts& facts);
Findings gpu_starved(const Facts& facts);
Findings underfilled_gpu(const Facts& facts);

inline constexpr std::array kAll = {timer_misses_gpu_work,
                                    timer_includes_earlier_work,
                                    timer_includes_startup,
                                    events_miss_gpu_work,
                                    missing_sync,
                                    launch_failed,
                                    kernel_crashed,
                                    redundant_sync,
                                    hidden_sync,
                                    launch_bound,
                                    gpu_starved,
                                    underfilled_gpu};

// Whether hidden-sync holds for a line. The list of waits says so too.
bool is_hidden_sync(const StallLine& line);

// The words for a fix at `place`, in the framework that made the call `work`.
inline const Spelling& spelling_for(const Facts& facts, CallId place, CallId work) {
  const bool is_native = !facts.trace.imported && !facts.sites.is_in_python(place);
  return spelling_in(is_native ? Framework::cuda : framework_of(facts.trace, facts.trace.calls[work].stack));
}

inline std::string advice_to_wait(const Facts& facts, CallId read, CallId work) {
  const std::string call = "call " + std::string(spelling_for(facts, read, work).wait_for_all);
  if (facts.trace.imported) return call + " before this clock read.";
  const FrameId reader = python_reader_of(facts.trace, facts.trace.calls[read]);
  const bool by_timeit = reader && reader != facts.sites.origin(read).frames.front();
  return call + (by_timeit ? " before this line, and at the end of what it times." : " before this line.");
}

inline std::string reading_in_words(const Facts& facts, const Timer& timer) {
  return kerntime::reading_in_words(timer.reading.value_or(Time(0)), timer.probe_time,
                                    facts.trace.imported.has_value());
}

// The fix for a timer that needs a wait before one of its ends.
inline Edit wait_before(const TimerRuns& runs, CallId Timer::*end) {
  Edit edit;
  for (const Timer* timer : runs) edit.waited_reads.push_back(timer->*end);
  return edit;
}

// The sum of the known values, or nothing if none is known.
template <class Range, class Value>
std::optional<Time> total(const Range& range, Value value) {
  std::optional<Time> sum;
  for (const auto& element : range) {
    if (const std::optional<Time> part = value(element)) sum = sum.value_or(Time(0)) + *part;
  }
  return sum;
}

}  // namespace kerntime::rules
