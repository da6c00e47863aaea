// What each fix is worth, and which findings on lost time are therefore only notes.
#pragma once

#include <algorithm>
#include <functional>

#include "analysis/results.hpp"

namespace kerntime {

struct Facts;
struct Prediction;

// A smaller share is within what one run differs from the next.
inline constexpr int kLeastPercent = 2;
// Less than this in a whole run is a few calls' worth, and within the error of a prediction.
inline constexpr Time kLeastGain = std::chrono::microseconds(100);
// One hiccup of the host could make up a smaller loss that happens once. In a timer it counts all the same.
inline constexpr Time kLeastSingleGain = std::chrono::milliseconds(1);

inline bool matters(Time gain, Time whole) { return gain >= kLeastGain && gain >= whole / (100 / kLeastPercent); }

inline double share_of(const Stake& stake) { return share_of(stake.gain, std::max(stake.whole, Time(1))); }

// Whether it is a note only because too little is at stake.
inline bool is_minor(const Finding& finding) { return finding.stake && finding.severity == Severity::note; }

// From the first work to the end of the last, without start-up and the recorder's own time.
Time working_time(const Facts& facts);

// Gives the findings of one process their gains, stakes and severities. Returns the prediction for all the fixes
// together, which those of `suppressed` are not among.
Prediction weigh_fixes(const Facts& facts, std::vector<Finding>& findings, std::vector<Finding>& suppressed);

// Takes out each weighed finding whose loss is that of an earlier rule's warning.
std::vector<Finding> take_repeated_losses(std::vector<Finding>& findings, const std::vector<Finding>& suppressed);

// Moves to `to` the findings for which `goes` holds.
template <class Goes>
void move_if(std::vector<Finding>& from, std::vector<Finding>& to, Goes goes) {
  const auto moved = std::stable_partition(from.begin(), from.end(), std::not_fn(goes));
  std::move(moved, from.end(), std::back_inserter(to));
  from.erase(moved, from.end());
}

}  // namespace kerntime
