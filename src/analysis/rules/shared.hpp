// What the rules' own files have in common.
#pragma once

#include <algorithm>

#include "analysis/facts.hpp"
#include "analysis/rules/evidence.hpp"

namespace kerntime::rules {

// Adds what one run of a wait for `work` lost.
inline void add_wait(const Facts& facts, CallId wait, CallId work, Finding& finding) {
  const Call& call = facts.trace.calls[wait];
  const std::optional<Time> lost = time_lost(facts.trace, facts.timeline, wait, work);
  if (lost) finding.cost = finding.cost.value_or(Time(0)) + *lost;
  finding.losses.push_back({call.enter, call.exit, lost.value_or(Time(0))});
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
