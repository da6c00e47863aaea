#include "runner/sampler/sampling_pace.hpp"

#include <gtest/gtest.h>

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// How many looks fit into a second, if the first takes `first` and the others `usual`.
int looks_in_a_second(Time first, Time usual) {
  SamplingPace pace;
  int looks = 0;
  for (Time passed{}; passed < 1s; passed += pace.period(0)) pace.look_took(looks++ == 0 ? first : usual);
  return looks;
}

TEST(SamplingPace, IsNotSlowedByOneSlowLook) {
  EXPECT_EQ(looks_in_a_second(50us, 50us), 200);
  EXPECT_EQ(looks_in_a_second(80ms, 50us), 200);
}

TEST(SamplingPace, SoonKeepsALastingCostNearASixtiethOfACore) {
  SamplingPace pace;
  for (int look = 0; look < 50; ++look) pace.look_took(2ms);
  EXPECT_GT(pace.period(0), 50 * 2ms);
  EXPECT_LE(pace.period(0), 60 * 2ms);
}

TEST(SamplingPace, HalvesAfterEachHundredThousandSamples) {
  EXPECT_EQ(SamplingPace().period(99'999), 5ms);
  EXPECT_EQ(SamplingPace().period(200'000), 20ms);
}

}  // namespace
}  // namespace kerntime
