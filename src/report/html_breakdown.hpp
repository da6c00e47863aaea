#pragma once

#include "analysis/results.hpp"
#include "report/json_parts.hpp"

namespace kerntime {

// Turns the steps, lines, stacks and copies of the JSON report of `results` into those that the page draws.
void fit_breakdown_to_page(const Results& results, Json& report);

}  // namespace kerntime
