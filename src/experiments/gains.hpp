// What a fix gains in reruns, and when enough of those have been made.
#pragma once

#include <functional>
#include <set>

#include "experiments/output_comparison.hpp"

namespace kerntime {

using Choice = std::set<std::size_t>;  // of the fixes to make. The empty one is the plain run
using Outcomes = std::map<Choice, std::vector<Outcome>>;

// The difference of the mean lengths, with its interval. Unknown with fewer than two runs of each. Equally many are
// taken in pairs, which cancels drift.
std::optional<Estimate> measure_gain(std::span<const Outcome> plain, std::span<const Outcome> fixed, double risk);

// To stop as soon as an interval looks tight favours narrow ones. At this risk 95% remains, which a test checks.
inline constexpr double kRiskOfTrials = 0.01;

std::optional<Time> mean_length(std::span<const Outcome> runs);

// Whether more runs would not change the verdict: the gain's whole interval is on one side of the floor.
bool is_clear(std::span<const Outcome> plain, std::span<const Outcome> fixed);

// Whether the other fixes are none, or notes that gain next to nothing beside it. It then needs no runs of its own.
bool has_whole_gain(const Finding& finding, std::span<const Finding* const> others);

// Runs the choices in an order that reverses, so that drift hits all alike. From the third round's first run on, it
// stops once `is_enough` holds.
Outcomes take_turns(std::vector<Choice> choices, std::size_t most_rounds,
                    const std::function<Outcome(const Choice&)>& run,
                    const std::function<bool(const Outcomes&)>& is_enough);

}  // namespace kerntime
