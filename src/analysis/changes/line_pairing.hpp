// Which line of one run is which of another, after an edit has moved them and in another checkout.
#pragma once

#include <span>
#include <vector>

#include "analysis/results.hpp"

namespace kerntime {

// One of the two is null for a line that only one run has.
struct LinePair {
  const LineTime *a = nullptr, *b = nullptr;
};

// Each line is in exactly one pair.
std::vector<LinePair> pair_lines(std::span<const LineTime> a, std::span<const LineTime> b);

}  // namespace kerntime
