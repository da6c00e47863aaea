#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kBound = "launch-bound", kStarved = "gpu-starved", kUnderfilled = "underfilled-gpu";

Step launch_many(
    Program& p, int count, Time each, const Program::Body& between = [] {}) {
  Step launch;
  for (int round = 0; round < count; ++round) {
    launch = p.launch({.takes = each});
    between();
  }
  return launch;
}

TEST(LaunchBound, NeedsARunOf200Kernels) {
  for (const int count : {199, 200}) {
    Program p;
    const Step launch = launch_many(p, count, 1us);
    EXPECT_EQ(found(p, kBound), count == 200 ? certain_at(launch) : kNothing);
  }
}

TEST(LaunchBound, HoldsForShortRunsThatRepeatOrFillATimer) {
  for (const auto& [rounds, is_timed] : {std::pair(1, false), {1, true}, {4, false}}) {
    Program p;
    Step launch;
    for (int round = 0; round < rounds; ++round) {
      if (is_timed) p.read_clock("auto start = now();");
      launch = launch_many(p, 80, 1us);
      p.wait();
      if (is_timed) p.read_clock("report(now() - start);");
    }
    EXPECT_EQ(found(p, kBound), rounds > 1 || is_timed ? certain_at(launch) : kNothing);
  }
}

TEST(LaunchBound, NamesTheMostFrequentLaunch) {
  Program p;
  p.launch({.takes = 1us});
  const Step usual = launch_many(p, 300, 1us);
  p.launch({.takes = 1us});
  EXPECT_EQ(found(p, kBound), certain_at(usual));
}

TEST(LaunchBound, ATimerSaysInHowManyOfItsRunsItMeasuredLaunching) {
  Program p;
  for (const Time each : {1us, 100us}) {
    p.read_clock("auto start = now();");
    launch_many(p, 300, each);
    p.wait();
    p.read_clock("report(now() - start);");
  }
  const TimerSummary timer = p.results().timers.at(0);
  EXPECT_EQ(timer.verdict, TimerVerdict::launching);
  EXPECT_TRUE(explanation_of(timer).ends_with("in 1 of its 2 runs.")) << explanation_of(timer);
}

TEST(LaunchBound, IsSilentWhenTheGpuSetsThePace) {
  Program p;
  launch_many(p, 300, 6us);
  EXPECT_EQ(found(p, kBound), kNothing);
}

TEST(LaunchBound, IsSilentWhenHostCodeSetsThePace) {
  Program p;
  launch_many(p, 300, 1us, [&] { p.work(50us); });
  EXPECT_EQ(found(p, kBound), kNothing);
}

TEST(LaunchBound, IsSilentWhenTheProbeSetsThePace) {
  Program p;
  launch_many(p, 300, 6us, [&] { p.probe_works(50us); });
  EXPECT_EQ(found(p, kBound), kNothing);
}

TEST(LaunchBound, IsSilentWhenTheKernelsQueueBehindALongOne) {
  Program p;
  p.launch({.takes = 50ms});
  launch_many(p, 300, 1us);
  EXPECT_EQ(found(p, kBound), kNothing);
}

TEST(LaunchBound, IsSilentWhenAnotherProcessDelaysLongKernels) {
  Program p;
  for (int round = 0; round < 300; ++round) p.launch({.takes = 50us, .late = round % 4 == 0 ? 2ms : 0ms});
  p.wait();
  EXPECT_EQ(found(p, "launch-bound"), kNothing);
}

TEST(LaunchBound, IsNotGuessedWithoutGpuTimes) {
  Program p({.gpu_times = false});
  launch_many(p, 300, 1us);
  EXPECT_EQ(found(p, kBound), kNothing);
}

TEST(GpuStarved, NeedsAFifthOfTheLoop) {
  for (const Time host : {19ms, 21ms}) {
    Program p;
    const Location result = p.allocate();
    const Step launch = launch_many(p, 20, 100ms - host, [&] {
      p.copy({kPageable, result});
      p.work(host);
    });
    EXPECT_EQ(found(p, kStarved), host > 20ms ? certain_at(launch) : kNothing);
  }
}

TEST(GpuStarved, NeedsASecond) {
  Program p;
  launch_many(p, 9, 1ms, [&] { p.work(99ms); });
  EXPECT_EQ(found(p, kStarved), kNothing);
}

TEST(GpuStarved, IsSilentWhenHostCodeHidesBehindTheKernel) {
  Program p;
  launch_many(p, 20, 100ms, [&] {
    p.work(90ms);
    p.wait();
  });
  EXPECT_EQ(found(p, kStarved), kNothing);
}

TEST(GpuStarved, OneLongPauseIsNoSteadyState) {
  Program p;
  int round = 0;
  launch_many(p, 20, 10ms, [&] {
    p.wait();
    p.work(++round == 10 ? 2s : 100us);
  });
  EXPECT_EQ(found(p, kStarved), kNothing);
}

TEST(GpuStarved, IsSilentWhenThePausesAreTheProbes) {
  Program p;
  launch_many(p, 20, 1ms, [&] { p.probe_works(99ms); });
  EXPECT_EQ(found(p, kStarved), kNothing);
}

TEST(GpuStarved, IsNotGuessedWithoutGpuTimes) {
  Program p({.gpu_times = false});
  launch_many(p, 20, 1ms, [&] { p.work(99ms); });
  EXPECT_EQ(found(p, kStarved), kNothing);
}

TEST(UnderfilledGpu, IsANoteOnALongKernelOfOneBlock) {
  Program p;
  const Step launch = p.launch({.blocks = 1});
  EXPECT_EQ(found(p, kUnderfilled), certain_at(launch));
  EXPECT_EQ(only(p, kUnderfilled).severity, Severity::note);
}

TEST(UnderfilledGpu, IsSilentForABlockOnEveryMultiprocessor) {
  Program p;
  p.launch({.blocks = 132, .threads = 1024});
  EXPECT_EQ(found(p, kUnderfilled), kNothing);
}

TEST(UnderfilledGpu, IsSilentForASmallShareOfTheTime) {
  Program p;
  p.launch({.takes = 100ms});
  p.launch({.takes = 1ms, .blocks = 1});
  EXPECT_EQ(found(p, kUnderfilled), kNothing);
}

TEST(UnderfilledGpu, IsSilentForKernelsThatFillEachGpuSideBySide) {
  for (const std::size_t devices : {1, 2}) {
    Program p;
    for (std::size_t kernel = 0; kernel < 8 * devices; ++kernel) {
      p.set_device(kernel % devices);
      p.launch({.stream = p.stream(), .takes = 10ms, .blocks = 33, .threads = 1024});
    }
    EXPECT_EQ(found(p, kUnderfilled), kNothing) << devices << " GPUs";
  }
}

}  // namespace
}  // namespace kerntime::test
