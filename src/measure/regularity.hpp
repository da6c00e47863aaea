// Whether the median of some samples can stand for every call. It cannot if the work comes in some calls only.
#pragma once

#include <span>

#include "measure/sampler.hpp"

namespace kerntime::measure {

struct Irregularity {
  std::size_t other_first_samples = 0;  // they ran other kernels than all the rest, as while a graph is being made
  bool kernels_change = false;          // later than that
  double outside = 0;                   // the GPU's work between samples, in all
  double mean = 0;                      // given only if it is far above the median

  [[nodiscard]] bool may_hide_work() const { return kernels_change || outside > 0 || mean > 0; }
};

// The samples must be in the order in which they were taken.
Irregularity irregularity_of(std::span<const Sample> samples);

}  // namespace kerntime::measure
