#pragma once

#include "analysis/cases/timing_results.hpp"
#include "experiments/timed_program.hpp"

namespace kerntime {

struct TotalRequest {
  bool is_wanted = false, is_gated = false;
  std::string pattern;  // of the kernels that count. If it is empty, all the GPU's work does
};

// Times the pairs in `results` in fresh processes, A and B in turn, until each has a verdict or the budget is spent.
// `a` and `b` may be one program. If either cannot be rerun, their first runs are compared.
void compare_in_turns(TimedProgram& a, TimedProgram& b, const ReplaySettings& settings, const TotalRequest& total,
                      const Inquiry& inquiry, CompareResults& results);

}  // namespace kerntime
