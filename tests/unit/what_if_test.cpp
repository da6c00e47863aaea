#include <gtest/gtest.h>

#include "analysis/analyse.hpp"
#include "program.hpp"
#include "report/lanes.hpp"

namespace kerntime::test {
namespace {

// Calls take a few microseconds each, which the sums worked out here leave out.
testing::AssertionResult is_about(std::optional<Time> time, Time expected) {
  if (!time) return testing::AssertionFailure() << "it is unknown";
  if (std::chrono::abs(*time - expected) <= expected / 20 + 20us) return testing::AssertionSuccess();
  return testing::AssertionFailure() << time->count() << " ns is not about " << expected.count() << " ns";
}

// A 1 ms kernel, a wait, and host work that could have run beside the kernel.
void wait_then_work(Program& p, Time work, Time probe = 0ns) {
  p.launch();
  p.wait();
  p.work(work);
  if (probe != 0ns) p.probe_works(probe);
  p.launch();
  p.copy({kPageable, p.allocate()});
}

TEST(PredictedGain, OfARedundantWaitIsTheShorterOfTheKernelAndTheHostWork) {
  for (const Time work : {400us, 3000us}) {
    Program p;
    wait_then_work(p, work);
    EXPECT_TRUE(is_about(only(p, "redundant-sync").predicted_gain, std::min<Time>(work, 1ms)));
  }
}

TEST(PredictedGain, LeavesOutTheProbesOwnCost) {
  Program p;
  wait_then_work(p, 200us, 500us);
  EXPECT_TRUE(is_about(only(p, "redundant-sync").predicted_gain, 200us));
}

TEST(PredictedGain, OfAHiddenWaitIsTheHostWorkThatThenOverlaps) {
  Program p;
  for (int round = 0; round < 10; ++round) {
    const Location scratch = p.allocate();
    p.work(600us);
    p.launch();
    p.free(scratch);
  }
  p.launch({.takes = 1us});
  p.wait();
  EXPECT_TRUE(is_about(only(p, "hidden-sync").predicted_gain, 9 * 600us));
}

TEST(PredictedGain, OfAHiddenWaitLeavesOutTheLastKernelWhichMustStillFinish) {
  Program p;
  for (int round = 0; round < 10; ++round) {
    const Location scratch = p.allocate();
    p.launch({.takes = 10ms});
    p.free(scratch);
  }
  EXPECT_LT(only(p, "hidden-sync").predicted_gain.value_or(1s), 1ms);
}

TEST(PredictedGain, OfAGraphIsMostOfTheLaunchingLessTheKernels) {
  Program p;
  for (int round = 0; round < 1000; ++round) p.launch({.takes = 1us});
  p.wait();
  const Time gain = only(p, "launch-bound").predicted_gain.value_or(0ns);
  EXPECT_GT(gain, 2ms);
  EXPECT_LT(gain, 5100us - 1ms);
}

// The gain of a graph for a loop whose launches take the host each of these times in turn, 25,000 times over.
Time gain_of_a_graph(std::initializer_list<Time> launch_lengths) {
  Program p;
  for (const Time launch_length : launch_lengths) {
    for (int round = 0; round < 25'000; ++round) p.launch({.takes = 1us, .call_takes = launch_length});
  }
  p.wait();
  return only(p, "launch-bound").predicted_gain.value_or(0ns);
}

TEST(PredictedGain, FollowsAHostThatChangesItsSpeed) {
  const Time apart = gain_of_a_graph({4400ns}) + gain_of_a_graph({6000ns});
  EXPECT_GT(apart, 100ms);
  EXPECT_LT(std::chrono::abs(gain_of_a_graph({4400ns, 6000ns}) - apart), 100us);
  EXPECT_LT(std::chrono::abs(gain_of_a_graph({6000ns, 4400ns}) - apart), 100us);
}

// What the simulation takes an unrecorded launch of 5 µs to cost, where every 25th has the return path that `sampled`
// gives.
template <class Sampled>
double unrecorded_launch_ns(Sampled sampled) {
  constexpr int kLaunches = 5000;
  Program p;
  for (int round = 0; round < kLaunches; ++round)
    p.launch({.takes = 800ns, .call_takes = 5us, .return_path = round % 25 == 0 ? Time(sampled(round / 25)) : 0ns});
  p.wait();
  return static_cast<double>(only(p, "launch-bound").predicted_gain.value_or(0ns).count()) / kLaunches + 800;
}

TEST(PredictedGain, TakesOutMoreOfALaunchWhereCuptisOwnCodeRunsSlower) {
  EXPECT_NEAR(unrecorded_launch_ns([](int) { return 87ns; }), 5000 - 1440, 3);
  EXPECT_NEAR(unrecorded_launch_ns([](int) { return 107ns; }), 5000 - 1800, 3);
}

TEST(PredictedGain, FollowsCuptisSpeedThroughTheRun) {
  EXPECT_NEAR(unrecorded_launch_ns([](int sample) { return sample < 40 ? 137ns : 87ns; }), 5000 - 1620, 3);
  EXPECT_NEAR(unrecorded_launch_ns([](int sample) { return sample % 4 == 0 ? 127ns : 87ns; }), 5000 - 1620, 3);
}

TEST(PredictedGain, IsHardlyMovedByAnInterruptedReturnPath) {
  EXPECT_NEAR(unrecorded_launch_ns([](int sample) { return sample % 20 == 0 ? 4000ns : 87ns; }), 5000 - 1440, 80);
}

TEST(PredictedGain, TakesOutAtLeastAQuietHostsShareOfALaunchAndAtMostHalf) {
  EXPECT_NEAR(unrecorded_launch_ns([](int) { return 1ns; }), 5000 - 1300, 3);
  EXPECT_NEAR(unrecorded_launch_ns([](int) { return 2000ns; }), 5000 - 2500, 3);
}

TEST(PredictedGain, AssumesAQuietHostWhereTooFewReturnPathsAreTimed) {
  EXPECT_NEAR(unrecorded_launch_ns([](int) { return 0ns; }), 5000 - 1300, 3);
  EXPECT_NEAR(unrecorded_launch_ns([](int sample) { return sample % 20 < 3 ? 107ns : 0ns; }), 5000 - 1300, 3);
}

TEST(ReturnPath, IsNeitherProbeTimeInATimerNorABarOnTheTimeline) {
  const auto seen_with = [](Time return_path) {
    Program p;
    p.read_clock("auto start = now();");
    p.launch({.return_path = return_path});
    p.wait();
    p.read_clock("report(now() - start);");
    const Recording recording{.processes = {p.trace()}};
    std::size_t bars = 0;
    const Results results =
        analyse({&recording, 1}, {}, [&](const Facts& facts) { bars = lay_out(facts).bars.size(); });
    return std::pair(results.timers.at(0).probe_time, bars);
  };
  EXPECT_EQ(seen_with(60ns), seen_with(0ns));
}

// The gain of a graph for each launch of a loop that has this much more than 100 ns between its calls.
Time gain_for_each_launch(Time between, Language language) {
  constexpr int kLaunches = 1000;
  Program p;
  for (int round = 0; round < kLaunches; ++round) {
    p.work(between);
    p.launch({.takes = 1us});
  }
  p.wait();
  Trace trace = p.trace();
  for (Frame& frame : trace.frames) frame.language = language;
  return results_of({trace}).predicted_gain.value_or(0ns) / kLaunches;
}

TEST(PredictedGain, OfAGraphCountsTheTimeBetweenLaunchesThatIsNotTheProbes) {
  for (const auto& [language, between, programs] : {std::tuple(Language::native, 170ns, 170ns),
                                                    {Language::native, 500ns, 500ns},
                                                    {Language::python, 170ns, 0ns},
                                                    {Language::python, 500ns, 300ns}}) {
    const Time more = gain_for_each_launch(between, language) - gain_for_each_launch(0ns, language);
    EXPECT_NEAR(static_cast<double>(more.count()), static_cast<double>(programs.count()), 2);
  }
}

// Either removal takes 400 µs off a chain of 3.8 ms. With both, the 3.3 ms kernel beside it sets the pace.
TEST(PredictedGain, OfAllFixesIsLessThanTheSumWhereTheyOverlap) {
  Program p;
  const Location data = p.allocate();
  const StreamId stream = p.stream(StreamKind::blocking);
  p.launch({.stream = p.stream(StreamKind::blocking), .takes = 3300us, .blocks = 132});
  p.launch({.stream = stream, .blocks = 132});
  p.wait_for(stream);
  p.work(400us);
  p.launch({.stream = stream, .blocks = 132});
  p.wait_for(stream);
  p.work(400us);
  p.launch({.stream = stream, .blocks = 132});
  p.copy({kPageable, data});
  Results results = p.results();
  std::erase_if(results.findings, [](const Finding& finding) { return finding.rule->name != "redundant-sync"; });
  ASSERT_EQ(results.findings.size(), 2U);
  for (const Finding& finding : results.findings) EXPECT_TRUE(is_about(finding.predicted_gain, 400us));
  EXPECT_TRUE(is_about(results.predicted_gain, 3800us - 3300us));
}

TEST(PredictedGain, IsUnknownWithoutGpuTimes) {
  Program p({.gpu_times = false});
  wait_then_work(p, 400us);
  EXPECT_FALSE(only(p, "redundant-sync").predicted_gain);
  EXPECT_FALSE(p.results().predicted_gain);
}

TEST(PredictedGain, IsUnknownWhenSeveralThreadsUseTheGpu) {
  Program p;
  p.join(p.spawn([&] { p.launch(); }));
  wait_then_work(p, 400us);
  EXPECT_FALSE(only(p, "redundant-sync").predicted_gain);
}

TEST(PredictedReading, IsOnlyForATimerWithAFixInside) {
  Program p;
  p.read_clock("auto start = now();");
  wait_then_work(p, 400us, 500us);
  p.read_clock("report(now() - start);");
  p.read_clock("auto again = now();");
  p.launch();
  p.wait();
  p.read_clock("report(now() - again);");
  const std::vector<TimerSummary> timers = p.results().timers;
  ASSERT_EQ(timers.size(), 2U);
  EXPECT_TRUE(is_about(timers[0].predicted, 2ms));
  EXPECT_FALSE(timers[1].predicted);
}

TEST(PredictedReading, OfAGraphIsItsKernelsLessWhatRecordingAddedToTheLongerOnes) {
  for (const auto& [length, in_graph] : {std::pair(550ns, 550ns), {800ns, 800ns}, {1000ns, 900ns}}) {
    Program p;
    p.read_clock("auto start = now();");
    for (int round = 0; round < 1000; ++round) p.launch({.takes = length});
    p.wait();
    p.read_clock("report(now() - start);");
    EXPECT_TRUE(is_about(p.results().timers.at(0).predicted, 1000 * in_graph));
  }
}

TEST(PredictedReading, IsUnknownForAWrongTimer) {
  Program p;
  p.read_clock("auto start = now();");
  wait_then_work(p, 400us);
  p.launch();
  p.read_clock("report(now() - start);");
  p.wait();
  EXPECT_TRUE(only(p, "redundant-sync").predicted_gain);
  EXPECT_FALSE(p.results().timers.at(0).predicted);
}

TEST(PredictedReading, IsUnknownForProcessorTime) {
  Program p;
  p.read_clock("auto start = clock();", CLOCK_PROCESS_CPUTIME_ID);
  wait_then_work(p, 400us);
  p.read_clock("report(clock() - start);", CLOCK_PROCESS_CPUTIME_ID);
  EXPECT_TRUE(only(p, "redundant-sync").predicted_gain);
  EXPECT_FALSE(p.results().timers.at(0).predicted);
}

TEST(WouldRead, IsTheWorkThatATimerMissed) {
  Program p;
  p.read_clock("auto start = now();");
  p.launch({.takes = 3ms});
  p.read_clock("report(now() - start);");
  p.wait();
  EXPECT_TRUE(is_about(only(p, "timer-misses-gpu-work").would_read, 3ms));
}

TEST(WouldRead, LeavesOutEarlierWork) {
  Program p;
  p.launch({.takes = 5ms});
  p.read_clock("auto start = now();");
  p.launch({.takes = 2ms});
  p.wait();
  p.read_clock("report(now() - start);");
  EXPECT_TRUE(is_about(only(p, "timer-includes-earlier-work").would_read, 2ms));
}

TEST(WouldRead, IsUnknownWithoutGpuTimes) {
  Program p({.gpu_times = false});
  p.read_clock("auto start = now();");
  p.launch();
  p.read_clock("report(now() - start);");
  EXPECT_FALSE(only(p, "timer-misses-gpu-work").would_read);
}

}  // namespace
}  // namespace kerntime::test
