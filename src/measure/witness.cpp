#include "measure/witness.hpp"

#include <algorithm>

namespace kerntime::measure {

// The constants are about twice what an H100 and an H200 show. bench/accuracy.py checks what rests on them.

Slack slack_of_one_kernel() { return {500, 500}; }

Slack slack_of_a_call(const Sample& usual, bool was_held) {
  constexpr double kToAStream = 3'000, kBeforeAKernel = 3'000, kToACopyEngine = 15'000, kToTheHost = 30'000;
  const double on_gpu = kToAStream + kBeforeAKernel * usual.kernels + kToACopyEngine * usual.transfers;
  return {kToAStream, on_gpu + (was_held ? 0 : kToTheHost + 1.25 * usual.calling)};
}

Check check_records(const Timing& records, const Timing& events, Slack slack) {
  constexpr double kDrift = 0.01;  // a share: the two are not sampled at one moment
  if (events.low > records.high * (1 + kDrift) + slack.above) return Check::records_too_short;
  if (events.high < records.low * (1 - kDrift) - slack.below) return Check::records_too_long;
  return Check::agrees;
}

void allow_for_other_runs(Timing& timing, bool taken_off) {
  constexpr double kShare = 0.003, kLeast = 40, kOfWhatIsTakenOff = 150;
  const double margin = std::max(kShare * timing.median, kLeast) + (taken_off ? kOfWhatIsTakenOff : 0);
  timing.low = std::max(timing.low - margin, 0.0);
  timing.high += margin;
}

void allow_for_neighbours(Timing& timing, double their_share) {
  constexpr double kUnevenTurns = 0.85;
  timing.neighbours = their_share;
  timing.low = std::min(timing.low, timing.median * (1 - their_share) * kUnevenTurns);
  timing.centre_error = std::max(timing.centre_error, timing.centre * their_share / 2);
  timing.settled = false;
}

}  // namespace kerntime::measure
