#include "measure/pace.hpp"

#include <gtest/gtest.h>

namespace kerntime::measure {
namespace {

// Times are in microseconds.
std::pair<Verdict, bool> verdict_and_by_wall(double busy_a, double wall_a, double busy_b, double wall_b) {
  const auto timing = [](double busy, double wall) {
    return Timing{.median = 1000 * busy, .centre = 1000 * busy, .wall = 1000 * wall};
  };
  PacedPairs pairs;
  while (pairs.size() < Pairs::kFewest) pairs.add(timing(busy_a, wall_a), timing(busy_b, wall_b));
  return {pairs.deciding({}).judge({}).verdict, pairs.follows_wall({})};
}

TEST(Pace, AGraphBeatsEagerLaunchesWhateverTheirKernelsTake) {
  EXPECT_EQ(verdict_and_by_wall(100, 500, 104, 110), std::pair(Verdict::faster, true));
  EXPECT_EQ(verdict_and_by_wall(10, 45, 10, 12), std::pair(Verdict::faster, true));
}

TEST(Pace, QuickerKernelsGainNothingWhereTheHostSetsThePace) {
  EXPECT_EQ(verdict_and_by_wall(200, 500, 100, 500), std::pair(Verdict::same, true));
}

TEST(Pace, TwoShortKernelsThatAreLaunchedAlikeAreJudgedByTheGpu) {
  EXPECT_EQ(verdict_and_by_wall(6, 25, 3, 25.5), std::pair(Verdict::faster, false));
  EXPECT_EQ(verdict_and_by_wall(3, 25, 6, 25), std::pair(Verdict::slower, false));
}

TEST(Pace, AShortKernelWithAFarSlowerLaunchIsNotFaster) {
  EXPECT_EQ(verdict_and_by_wall(6, 8, 3, 25), std::pair(Verdict::slower, true));
}

TEST(Pace, TheWallsNoiseDoesNotDecideBetweenLongKernels) {
  EXPECT_EQ(verdict_and_by_wall(1000, 1080, 1020, 1020), std::pair(Verdict::slower, false));
}

}  // namespace
}  // namespace kerntime::measure
