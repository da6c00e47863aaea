#pragma once

#include "analysis/cases/timing_results.hpp"
#include "experiments/timed_program.hpp"

namespace kerntime {

// Sets the outputs of each pair against each other, in reruns of their own.
void compare_outputs(TimedProgram& a, TimedProgram& b, const ReplaySettings& settings, CompareResults& results);

}  // namespace kerntime
