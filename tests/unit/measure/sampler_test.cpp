#include "measure/sampler.hpp"

#include <gtest/gtest.h>

#include "measure/noise.hpp"
#include "measure/statistics.hpp"

namespace kerntime::measure {
namespace {

using test::kTick;
using test::Noise;

// Each sample moves the clock on by its own length and 50 µs.
struct FakeGpu {
  std::function<Sample(std::size_t index)> next;
  double clock = 0;
  std::size_t taken = 0;

  Timing time(const Goal& goal = {}) {
    const auto take = [&](std::size_t count) {
      std::vector<Sample> samples(count);
      for (Sample& sample : samples) clock += (sample = next(taken++)).busy + 50'000;
      return samples;
    };
    return sample_until_tight({take, kTick, [&] { return clock; }}, goal);
  }
};

TEST(StudentT, AgreesWithTheTables) {
  EXPECT_NEAR(student_t(1, 0.05), 12.706, 0.001);
  EXPECT_NEAR(student_t(2, 0.01), 9.925, 0.001);
  EXPECT_NEAR(student_t(3, 0.002), 10.215, 0.001);
  EXPECT_NEAR(student_t(10, 0.05), 2.228, 0.001);
  EXPECT_NEAR(student_t(1000, 0.01), 2.581, 0.001);
}

TEST(Summary, OfFewSamplesIsTheirWholeRange) {
  const Timing timing = summarize({50, 10, 30, 20});
  EXPECT_EQ(std::tuple(timing.median, timing.low, timing.high), std::tuple(25, 10, 50));
  EXPECT_EQ(summarize({}).samples, 0U);
}

// A clock that notices an end in steps of 200 ns gives two clusters, between which a median jumps.
TEST(Summary, AveragesOutAClocksJitterButNoOutlier) {
  for (const int longer : {45, 55}) {
    std::vector<double> times(100, 2600);
    std::fill_n(times.begin(), longer, 2800);
    times.push_back(50'000);
    const Timing timing = summarize(times, 250);
    EXPECT_NEAR(timing.median, 2600 + 2 * longer, 5);
    EXPECT_TRUE(timing.low < 2700 && 2700 < timing.high && timing.high - timing.low < 60);
  }
}

TEST(Summary, HasAQuantileAtEveryFivePercent) {
  const Quantiles quantiles = summarize({50, 10, 30, 20, 110}).quantiles;
  EXPECT_EQ(std::tuple(quantiles[0], quantiles[5], quantiles[10], quantiles[20]), std::tuple(10, 20, 30, 110));
  EXPECT_DOUBLE_EQ(quantiles[16], 62);
  EXPECT_EQ(summarize({7}).quantiles.back(), 7);
}

TEST(Summary, HasACentreThatMovesByLessThanATick) {
  Noise noise(1);
  std::vector<double> times(4000);
  for (double& time : times) time = noise.sample(2008, 0.015);
  EXPECT_EQ(summarize(times).median, 2016);
  EXPECT_NEAR(summarize(times).centre, 2008, 4);
}

TEST(Sampler, IntervalHoldsTheTrueMedian95TimesIn100ThoughItStopsEarly) {
  constexpr int kRuns = 2000;
  constexpr double kTruth = 100'000;
  for (const double scatter : {0.005, 0.01, 0.03}) {
    Noise noise(2);
    int held = 0;
    for (int run = 0; run < kRuns; ++run) {
      const Timing timing = FakeGpu{[&](auto) { return Sample{noise.sample(kTruth, scatter)}; }}.time();
      ASSERT_TRUE(timing.settled);
      held += timing.low <= kTruth && kTruth <= timing.high ? 1 : 0;
    }
    EXPECT_GE(held, kRuns * 95 / 100) << scatter;
  }
}

TEST(Sampler, StopsAtOneTickWhereHalfAPercentIsLess) {
  const Timing timing = FakeGpu{[](std::size_t i) { return Sample{i % 2 == 0 ? 992.0 : 1024.0}; }}.time();
  EXPECT_TRUE(timing.settled);
  EXPECT_EQ(timing.samples, 15U);
}

TEST(Sampler, DropsSamplesTakenAtALowerClock) {
  const Timing timing =
      FakeGpu{[](std::size_t i) {
        return i % 3 == 0 ? Sample{.busy = 1000, .megahertz = 1980} : Sample{.busy = 1400, .megahertz = 1410};
      }}.time();
  EXPECT_EQ(std::tuple(timing.median, timing.high, timing.megahertz), std::tuple(1000, 1000, 1980));
  EXPECT_GE(timing.samples, 15U);
  EXPECT_GT(timing.throttled, timing.samples);
}

TEST(Sampler, KeepsAllSamplesOfAClockThatIsAlwaysLow) {
  FakeGpu gpu{[](auto) { return Sample{.busy = 1000, .megahertz = 900}; }};
  EXPECT_EQ(gpu.time().throttled, 0U);
}

TEST(Sampler, GivesUpOnNoiseWhenItsPatienceEnds) {
  FakeGpu gpu{[](std::size_t i) { return Sample{i % 2 == 0 ? 1e6 : 2e6}; }};
  EXPECT_FALSE(gpu.time({.patience = 100 * kMillisecond}).settled);
  EXPECT_NEAR(gpu.clock, 100 * kMillisecond, 5 * kMillisecond);
}

TEST(Sampler, TakesEnoughForAnIntervalButNeverPassesTheDeadline) {
  const auto slow = [](auto) { return Sample{10 * kSecond}; };
  EXPECT_EQ(FakeGpu{slow}.time().samples, kFewestForInterval);
  EXPECT_EQ(FakeGpu{slow}.time({.deadline = 35 * kSecond}).samples, 3U);
  EXPECT_EQ(FakeGpu{slow}.time({.deadline = 0}).samples, 1U);
}

}  // namespace
}  // namespace kerntime::measure
