#pragma once

#include <functional>
#include <span>

#include "analysis/jobs/ranks.hpp"
#include "analysis/results.hpp"
#include "analysis/suppressions.hpp"
#include "trace/trace.hpp"

namespace kerntime {

struct Facts;
using FactsVisitor = std::function<void(const Facts&)>;

// Depends on nothing but the recordings, so the results are the same on any machine. `visit` sees each process in turn.
// `members` is empty, or has an entry for each recording.
Results analyse(std::span<const Recording> recordings, std::span<const Suppression> suppressions = {},
                const FactsVisitor& visit = {}, std::span<const Member> members = {});

// Moves the findings that a trial has marked to results.withdrawn, and mends what was said on their account. A gain
// that was measured to be clearly above or below the floor decides its finding's severity. What a finding
// displaced comes back if that is no warning any more.
void heed_trial(Results& results);

}  // namespace kerntime
