// What a result may claim, given a second clock and what else is known to move it.
#pragma once

#include "measure/sampler.hpp"

namespace kerntime::measure {

// How far events may read below and above the records of the same work, with neither at fault.
struct Slack {
  double below = 0, above = 0;
};

// For one kernel in a known stream.
Slack slack_of_one_kernel();

// Events also hold the gap before each piece of work, and the steps from one stream to another. Unless the GPU was held
// until the call had returned, they hold the host's time too.
Slack slack_of_a_call(const Sample& usual, bool was_held);

// The two disagree only if their whole intervals do.
Check check_records(const Timing& records, const Timing& events, Slack slack);

// Samples of one process share its addresses and its moment. This widens their interval to hold in another process.
// With most clocks they also share one estimate of the clock's own time, which was `taken_off`.
void allow_for_other_runs(Timing& timing, bool taken_off = false);

// The work may have stood still for the share of the GPU's time that other processes took.
void allow_for_neighbours(Timing& timing, double their_share);

}  // namespace kerntime::measure
