#include "measure/sustained.hpp"

#include <gtest/gtest.h>

namespace kerntime::measure {
namespace {

// Work of 1 ms at 2,000 MHz, whose clock falls after 30 ms without a pause.
Timing under_a_power_limit(double later_megahertz, const Goal& goal, double* spent = nullptr) {
  double clock = 0;
  const auto run = [&](std::size_t runs) {
    const double megahertz = clock < 30 * kMillisecond ? 2000 : later_megahertz;
    const double each = kMillisecond * 2000 / megahertz;
    clock += each * static_cast<double>(runs);
    return Burst{each + 5000, megahertz};
  };
  Timing timing{.median = 1e6, .low = 0.999e6, .high = 1.001e6, .centre = 1e6, .megahertz = 2000};
  add_sustained(timing, {run, [&] { return clock; }}, goal);
  if (spent != nullptr) *spent = clock;
  return timing;
}

TEST(Sustained, StandsBesideTheRestedTime) {
  const Timing timing = under_a_power_limit(1600, {.load = Load::both});
  EXPECT_EQ(std::tuple(timing.median, timing.rested, timing.sustained_megahertz), std::tuple(1e6, 0, 1600U));
  EXPECT_NEAR(timing.sustained, 1.25e6, 1);
}

TEST(Sustained, IsLeftOutSoonIfTheClockHolds) {
  double spent = 0;
  EXPECT_EQ(under_a_power_limit(2000, {.load = Load::both}, &spent).sustained, 0);
  EXPECT_LT(spent, 170 * kMillisecond);
}

TEST(Sustained, BecomesTheFigureOnRequestWithAWiderInterval) {
  const Timing timing = under_a_power_limit(1600, {.load = Load::sustained});
  EXPECT_NEAR(timing.median, 1.25e6, 1);
  EXPECT_EQ(std::tuple(timing.rested, timing.centre), std::tuple(1e6, timing.median));
  EXPECT_GT(timing.high - timing.low, 0.02 * timing.median);
}

TEST(Sustained, KeepsToTheDeadline) {
  for (const double deadline : {100 * kMillisecond, 500 * kMillisecond}) {
    double spent = 0;
    under_a_power_limit(1600, {.deadline = deadline, .load = Load::both}, &spent);
    EXPECT_LT(spent, 1.1 * deadline);
  }
}

}  // namespace
}  // namespace kerntime::measure
