#pragma once

#include "analysis/results.hpp"
#include "report/page.hpp"

namespace kerntime {

// The section on collectives, if any ran.
void write_collectives(const Results& results, Page& page);

}  // namespace kerntime
