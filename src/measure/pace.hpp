// The GPU's time for a call, or that of each call in a loop: which of the two a verdict should follow.
#pragma once

#include "measure/comparison.hpp"

namespace kerntime::measure {

// Whether a loop takes longer than the GPU's records and the launch of one kernel explain. Below that the GPU's time
// counts, or no two short kernels could be told apart: in a real program their launch hides behind other work.
bool is_paced_by_wall(const Timing& timing);

class PacedPairs {
 public:
  [[nodiscard]] std::size_t size() const { return busy_.size(); }
  void add(const Timing& a, const Timing& b);

  [[nodiscard]] bool follows_wall(const Criterion& criterion) const;
  [[nodiscard]] const Pairs& by_busy() const { return busy_; }
  [[nodiscard]] const Pairs& deciding(const Criterion& criterion) const {
    return follows_wall(criterion) ? wall_ : busy_;
  }

 private:
  Pairs busy_, wall_;
  std::size_t paced_ = 0, stretched_ = 0;  // pairs in which a side's loop took far longer than its records, or longer
};

}  // namespace kerntime::measure
