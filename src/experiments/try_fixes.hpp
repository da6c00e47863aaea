// Tests the findings' fixes by running the same program again, in turn as it is and with the fixes applied.
#pragma once

#include "analysis/results.hpp"
#include "experiments/rerunner.hpp"
#include "runner/record.hpp"

namespace kerntime {

inline constexpr std::string_view kTrialWarning =
    "--try-fixes runs the program several more times. Output that agrees on this one input is evidence that a fix is "
    "safe, not proof.";

// Fills in results.trial and the measured gains, and withdraws any finding whose fix changes the output. Where no trial
// is possible, it adds a note that says why.
void try_fixes(Rerunner& program, const RecordedRun& run, Results& results);

}  // namespace kerntime
