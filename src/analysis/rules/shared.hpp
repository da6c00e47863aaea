// What the rules' own files have in common.
#pragma once

#include <algorithm>

#include "analysis/facts.hpp"
#include "analysis/rules/evidence.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {

// Adds what one run of a wait for `work` lost. Without GPU times, the GPU is taken to idle until the next work.
inline void add_wait(const Facts& facts, CallId wait, CallId work, Finding& finding) {
  const Trace& trace = facts.trace;
  const Span span = span_of(trace.calls[wait]);
  std::optional<Time> lost = time_lost(trace, facts.timeline, wait, work);
  if (lost) finding.cost = finding.cost.value_or(Time(0)) + *lost;
  for (CallId id = facts.timeline.next(wait); id && !lost; id = facts.timeline.next(id)) {
    if (is_wait(trace, trace.calls[id])) lost = std::min(span.length(), trace.calls[id].enter - span.end);
    if (!lost && is_work(trace, trace.calls[id])) lost = std::min(span.length(), trace.calls[id].exit - span.end);
  }
  finding.losses.push_back({span.end, span.end + lost.value_or(Time(0)), lost.value_or(Time(0))});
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
