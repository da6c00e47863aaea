// What each fix is worth, and which findings on lost time are therefore only notes.
#pragma once

#include <algorithm>

#include "analysis/results.hpp"

namespace kerntime {

struct Facts;
struct Prediction;

// A smaller share is within what one run differs from the next.
inline constexpr int kLeastPercent = 2;
// Less than this in a whole run is a few calls' worth, and within the error of a prediction.
inline constexpr Time kLeastGain = std::chrono::microseconds(100);

inline bool matters(Time gain, Time whole) { return gain >= kLeastGain && gain >= whole / (100 / kLeastPercent); }

inline double share_of(const Stake& stake) {
  return static_cast<double>(stake.gain.count()) / static_cast<double>(std::max(stake.whole, Time(1)).count());
}

// Whether it is a note only because too little is at stake.
inline bool is_minor(const Finding& finding) { return finding.stake && finding.severity == Severity::note; }

// From the first work to the end of the last, without start-up and the recorder's own time.
Time working_time(const Facts& facts);

// Gives the findings of one process their gains, stakes and severities, and drops each whose loss is that of an
// earlier rule's warning. Returns the prediction for all the fixes together, which those of `suppressed` are not among.
Prediction weigh_fixes(const Facts& facts, std::vector<Finding>& findings, std::vector<Finding>& suppressed);

}  // namespace kerntime
