// What work takes when it runs without a pause. A GPU lowers its clock after some tens of milliseconds above its power
// limit, which is longer than sampling lasts.
#pragma once

#include <functional>

#include "measure/sampler.hpp"

namespace kerntime::measure {

// Some runs with no pause between them.
struct Burst {
  double each = 0;       // what one took, with whatever prepares it
  double megahertz = 0;  // just after the last
};

struct Loop {
  std::function<Burst(std::size_t runs)> run;
  std::function<double()> clock = now;
};

// Adds the sustained time to a timing from a rested GPU, if the two differ. With Load::sustained it is added in any
// case, and becomes the timing's own figure.
void add_sustained(Timing& timing, const Loop& loop, const Goal& goal);

}  // namespace kerntime::measure
