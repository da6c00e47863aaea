#pragma once

#include "analysis/cases/timing_results.hpp"

namespace kerntime {

// The total of results that were measured at different times. It holds only kernels, since one run does not show how
// much its copies vary.
void add_unpaired_total(const Selection& a, const Selection& b, CompareResults& results);

}  // namespace kerntime
