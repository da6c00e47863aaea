#include "measure/witness.hpp"

#include <gtest/gtest.h>

namespace kerntime::measure {
namespace {

Timing around(double median, double margin = 0) {
  return {.median = median, .low = median - margin, .high = median + margin};
}

TEST(Witness, DisagreesOnlyBeyondBothIntervalsAndTheSlack) {
  const auto check = [](const Timing& events) { return check_records(around(100'000), events, slack_of_one_kernel()); };
  EXPECT_EQ(check(around(101'000)), Check::agrees);
  EXPECT_EQ(check(around(106'000)), Check::records_too_short);
  EXPECT_EQ(check(around(94'000)), Check::records_too_long);
  EXPECT_EQ(check(around(106'000, 5000)), Check::agrees);
}

TEST(Witness, AllowsForTheHostOnlyIfTheGpuWasNotHeld) {
  const Sample usual{.kernels = 3, .calling = 100'000};
  EXPECT_EQ(check_records(around(6000), around(110'000), slack_of_a_call(usual, false)), Check::agrees);
  EXPECT_EQ(check_records(around(6000), around(110'000), slack_of_a_call(usual, true)), Check::records_too_short);
  EXPECT_EQ(check_records(around(6000), around(10'000), slack_of_a_call(usual, true)), Check::agrees);
}

TEST(Witness, AnIntervalBesideANeighbourHoldsTheTimeAlone) {
  Timing timing = around(9.1e6, 27'000);
  allow_for_neighbours(timing, 0.53);
  EXPECT_LT(timing.low, 4.1e6);
  EXPECT_FALSE(timing.settled);
}

}  // namespace
}  // namespace kerntime::measure
