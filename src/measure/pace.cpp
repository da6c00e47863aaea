#include "measure/pace.hpp"

#include <algorithm>

namespace kerntime::measure {
namespace {

constexpr double kWallNoise = 0.1;                                 // a share: the host's speed moves by this much
constexpr double kGapBetweenKernels = 2'000, kOneLaunch = 50'000;  // the second is generous, and from Python

bool exceeds_busy(const Timing& timing, double by) { return timing.wall > (1 + kWallNoise) * timing.median + by; }

}  // namespace

bool is_paced_by_wall(const Timing& timing) { return exceeds_busy(timing, kOneLaunch); }

void PacedPairs::add(const Timing& a, const Timing& b) {
  busy_.add(a, b);
  wall_.add({.centre = a.wall}, {.centre = b.wall});
  if (is_paced_by_wall(a) || is_paced_by_wall(b)) ++paced_;
  if (exceeds_busy(a, kGapBetweenKernels) || exceeds_busy(b, kGapBetweenKernels)) ++stretched_;
}

// Between short calls, the wall decides only where it plainly contradicts the GPU's records.
bool PacedPairs::follows_wall(const Criterion& criterion) const {
  if (2 * paced_ > size()) return true;
  if (2 * stretched_ <= size()) return false;
  const Verdict by_wall = wall_.judge({std::max(criterion.threshold, kWallNoise), criterion.cases}).verdict;
  return (by_wall == Verdict::faster || by_wall == Verdict::slower) && by_wall != busy_.judge(criterion).verdict;
}

}  // namespace kerntime::measure
