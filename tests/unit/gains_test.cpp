#include "experiments/gains.hpp"

#include <gtest/gtest.h>

#include <random>

namespace kerntime::test {
namespace {

using namespace std::chrono_literals;

std::vector<Outcome> lasting(std::initializer_list<std::optional<Time>> lengths) {
  std::vector<Outcome> runs;
  for (const std::optional<Time> length : lengths) runs.push_back({.status = 0, .length = length});
  return runs;
}

TEST(MeasureGain, IsTheMeanOfThePairedDifferencesWithStudentsInterval) {
  const Estimate gain =
      measure_gain(lasting({10ms, 20ms, 30ms}), lasting({9ms, 18ms, 27ms}), 0.05).value_or(Estimate());
  constexpr double kMargin = 4.303e6 / 1.7320508;
  EXPECT_EQ(gain.value, 2ms);
  EXPECT_NEAR(static_cast<double>(gain.low.count()), 2e6 - kMargin, 1e3);
  EXPECT_NEAR(static_cast<double>(gain.high.count()), 2e6 + kMargin, 1e3);
}

TEST(MeasureGain, IsNegativeForAFixThatCostsTime) {
  EXPECT_EQ(measure_gain(lasting({1ms, 1ms}), lasting({2ms, 2ms}), 0.05).value_or(Estimate()).value, -1ms);
}

TEST(MeasureGain, IsUnknownWithFewerThanTwoWholePairs) {
  EXPECT_FALSE(measure_gain(lasting({2ms}), lasting({1ms}), 0.05));
  EXPECT_FALSE(measure_gain(lasting({2ms, 2ms}), lasting({1ms, std::nullopt}), 0.05));
}

TEST(MeasureGain, IsTheTimeBeforeLessTheTimeAfter) {
  const std::vector<Outcome> plain = lasting({216ms, 215ms, 268ms});
  const std::vector<Outcome> fixed = lasting({224ms, 224ms});
  EXPECT_EQ(measure_gain(plain, fixed, 0.05).value_or(Estimate()).value, 9ms);
  EXPECT_EQ(mean_length(plain), 233ms);
}

Finding gaining(Time gain, Severity severity) {
  Finding finding;
  finding.severity = severity;
  finding.stake = {gain, 1s};
  return finding;
}

TEST(HasWholeGain, HoldsBesideNotesThatTogetherGainNextToNothing) {
  const Finding large = gaining(100ms, Severity::warning);
  const Finding note = gaining(1500us, Severity::note);
  Finding timer;
  timer.edit.waited_reads.emplace_back();
  using Others = std::vector<const Finding*>;
  EXPECT_TRUE(has_whole_gain(note, {}));
  EXPECT_TRUE(has_whole_gain(large, Others{&note}));
  EXPECT_FALSE(has_whole_gain(large, Others{&note, &note}));
  EXPECT_FALSE(has_whole_gain(large, Others{&timer}));
  EXPECT_FALSE(has_whole_gain(note, Others{&large}));
}

struct TrialTally {
  int short_ones = 0, holding = 0, gaining = 0;
};

// 1,000 trials of a program of 100 ms. The noise of each side is a share of its time.
TrialTally tally_of_trials(double gain, double plain_noise, double fixed_noise) {
  std::mt19937_64 random(7);
  std::normal_distribution<double> spread;
  TrialTally tally;
  for (int trial = 0; trial < 1000; ++trial) {
    const auto run = [&](const Choice& choice) {
      const double factor = 1 + spread(random) * (choice.empty() ? plain_noise : fixed_noise);
      return Outcome{.status = 0, .length = std::chrono::round<Time>(100ms * (choice.empty() ? 1 : 1 - gain) * factor)};
    };
    Outcomes runs =
        take_turns({{}, {0}}, 7, run, [](const Outcomes& so_far) { return is_clear(so_far.at({}), so_far.at({0})); });
    const Estimate found = measure_gain(runs[{}], runs[{0}], kRiskOfTrials).value_or(Estimate());
    tally.short_ones += runs[{}].size() + runs[{0}].size() == 5 ? 1 : 0;
    tally.holding += found.low <= 100ms * gain && 100ms * gain <= found.high ? 1 : 0;
    tally.gaining += found.low > 0ms ? 1 : 0;
  }
  return tally;
}

TEST(TakeTurns, AClearGainTakesFiveReruns) {
  EXPECT_GE(tally_of_trials(0.5, 0.03, 0.03).short_ones, 950);
  EXPECT_GE(tally_of_trials(0.3, 0.03, 0.03).short_ones, 950);
  EXPECT_GE(tally_of_trials(0.7, 0.1, 0.1).short_ones, 950);
  EXPECT_GE(tally_of_trials(0.7, 0.1, 0.0).short_ones, 950);
}

TEST(TakeTurns, IntervalsHoldThoughItStopsEarly) {
  for (const double gain : {0.0, 0.03, 0.2, 0.5, 0.9}) {
    for (const double noise : {0.005, 0.03, 0.1}) {
      EXPECT_GE(tally_of_trials(gain, noise, noise).holding, 950) << gain << " " << noise;
      EXPECT_GE(tally_of_trials(gain, noise, 0.0).holding, 950) << gain << " " << noise;
    }
  }
  EXPECT_LE(tally_of_trials(0, 0.03, 0.03).gaining, 25);
}

// Two fixed runs say little of their own spread.
TEST(TakeTurns, IntervalsHoldLessOftenIfOnlyTheFixedRunsVary) {
  for (const double gain : {0.0, 0.2, 0.5}) EXPECT_GE(tally_of_trials(gain, 0.01, 0.1).holding, 900) << gain;
}

}  // namespace
}  // namespace kerntime::test
