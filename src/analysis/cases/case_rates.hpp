// The work that the user says each launch does, set against its time.
#pragma once

#include "analysis/cases/timing_results.hpp"

namespace kerntime {

// Throws an Error if work is stated and a kernel has launches of two shapes, of which it can describe only one.
void require_one_size(const std::vector<KernelCase>& cases, const measure::Workload& work);

void add_rates(BenchResults& results, const measure::Workload& work);

// A side that is quicker than its GPU could be does not win.
void add_rates(CompareResults& results, const measure::Workload& work, bool warm);

}  // namespace kerntime
