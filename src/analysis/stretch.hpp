// The most that recording may have added to GPU work. docs/measurements.md has the figures behind it.
#pragma once

#include <vector>

#include "analysis/order/timeline.hpp"
#include "resolve/program.hpp"

namespace kerntime {

// CUPTI puts code into every block, which delays each wave of blocks that the GPU works through.
Time most_added_to_waves(double waves);

class Stretch {
 public:
  Stretch(const Program& program, const Timeline& timeline);

  // To the kernels of the calls from `first` to `last`, and to the launches of graphs among them.
  [[nodiscard]] Time between(CallId first, CallId last) const;

 private:
  struct Sum {
    CallId call;
    Time so_far;
  };
  std::vector<Sum> sums_;  // in order, for the calls that add any
};

}  // namespace kerntime
