#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kEarlier = "timer-includes-earlier-work", kStartUp = "timer-includes-startup";

// Times `body`, a kernel and a wait. Returns the first read.
Step timed(
    Program& p, Time kernel, const Program::Body& body = [] {}) {
  const Step start = p.read_clock("auto start = steady_clock::now();");
  body();
  p.launch({.takes = kernel});
  p.wait();
  p.read_clock("report(steady_clock::now() - start);");
  return start;
}

TEST(TimerIncludesEarlierWork, HoldsAtTheFirstReadAndCostsTheWaiting) {
  Program p;
  p.launch({.takes = 10ms});
  const Step start = timed(p, 1ms);
  EXPECT_EQ(found(p, kEarlier), certain_at(start));
  EXPECT_GT(only(p, kEarlier).cost, 9900us);
  EXPECT_LE(only(p, kEarlier).cost, 10ms);
}

TEST(TimerIncludesEarlierWork, NeedsAFifthOfTheTimer) {
  for (const Time earlier : {19ms, 21ms}) {
    Program p;
    p.launch({.takes = earlier});
    const Step start = timed(p, 100ms - earlier);
    EXPECT_EQ(found(p, kEarlier), earlier > 20ms ? certain_at(start) : kNothing);
  }
}

TEST(TimerIncludesEarlierWork, IsSilentAfterAWait) {
  Program p;
  p.launch({.takes = 10ms});
  p.wait();
  timed(p, 1ms);
  EXPECT_EQ(found(p, kEarlier), kNothing);
}

TEST(TimerIncludesEarlierWork, IsSilentIfTheWorkEndedBehindHostCode) {
  Program p;
  p.launch({.takes = 10ms});
  timed(p, 1ms, [&] { p.work(11ms); });
  EXPECT_EQ(found(p, kEarlier), kNothing);
}

TEST(TimerIncludesEarlierWork, IsSilentForWorkOnAGpuThatIsNotWaitedFor) {
  Program p;
  p.launch({.takes = 10ms});
  p.set_device(1);
  timed(p, 1ms);
  EXPECT_EQ(found(p, kEarlier), kNothing);
}

TEST(TimerIncludesEarlierWork, IsSilentWhereItsOwnKernelOutlastsEarlierWorkOnAnotherStream) {
  Program p;
  p.launch({p.stream(), 3ms});
  timed(p, 10ms);
  EXPECT_EQ(found(p, kEarlier), kNothing);
}

TEST(TimerIncludesEarlierWork, IsNotGuessedWithoutGpuTimes) {
  Program p({.gpu_times = false});
  p.launch({.takes = 10ms});
  timed(p, 1ms);
  EXPECT_EQ(found(p, kEarlier), kNothing);
}

TEST(TimerIncludesEarlierWork, WorkThatTheTimerBeforeMissedIsOneMistake) {
  Program p;
  p.read_clock("auto t0 = steady_clock::now();");
  p.launch({.takes = 10ms});
  const Step stop = p.read_clock("report(steady_clock::now() - t0);");
  timed(p, 1ms);
  EXPECT_EQ(found(p, "timer-misses-gpu-work"), certain_at(stop));
  EXPECT_EQ(found(p, kEarlier), kNothing);
}

TEST(TimerIncludesEarlierWork, HoldsBehindADownloadThatBlocksWithoutPromisingTo) {
  for (const bool same_stream : {true, false}) {
    Program p;
    const Location row = p.allocate();
    const StreamId stream = p.stream();
    p.launch({same_stream ? stream : p.stream(), same_stream ? Time(26ms) : Time(80us)});
    const Step start = p.read_clock("auto start = steady_clock::now();");
    p.copy_async({kPageable, row, stream});
    p.wait_for(stream);
    p.read_clock("report(steady_clock::now() - start);");
    EXPECT_EQ(found(p, kEarlier), same_stream ? certain_at(start) : kNothing);
  }
}

TEST(TimerIncludesStartup, HoldsForContextCreationAndModuleLoading) {
  for (const CallKind kind : {CallKind::start_up, CallKind::load_code}) {
    Program p;
    const Step start = timed(p, 1ms, [&] { p.other(kind, 200ms); });
    EXPECT_EQ(found(p, kStartUp), certain_at(start));
    EXPECT_EQ(only(p, kStartUp).cost, 200ms);
    EXPECT_EQ(only(p, kStartUp).severity, Severity::warning);
  }
}

TEST(TimerIncludesStartup, HoldsForALibrarysStartUpWithoutGpuTimes) {
  Program p({.gpu_times = false});
  const Step start = timed(p, 1ms, [&] { p.library("cublasCreate_v2", [&] { p.other(CallKind::other, 50ms); }); });
  EXPECT_EQ(found(p, kStartUp), certain_at(start));
}

TEST(TimerIncludesStartup, NeedsAFifthOfTheTimer) {
  for (const Time loading : {19ms, 21ms}) {
    Program p;
    const Step start = timed(p, 100ms - loading, [&] { p.other(CallKind::load_code, loading); });
    EXPECT_EQ(found(p, kStartUp), loading > 20ms ? certain_at(start) : kNothing);
  }
}

TEST(TimerIncludesStartup, IsSilentAfterAWarmUp) {
  Program p;
  p.other(CallKind::start_up, 200ms);
  timed(p, 1ms);
  EXPECT_EQ(found(p, kStartUp), kNothing);
}

TEST(TimerIncludesStartup, IsSilentWhileAnotherThreadStartsAnotherGpu) {
  Program p;
  p.on(p.thread(), [&] {
    p.set_device(1);
    p.other(CallKind::start_up, 200ms);
  });
  p.meanwhile();
  p.set_device(0);
  p.read_clock("auto start = steady_clock::now();");
  p.work(50ms);
  p.read_clock("report(steady_clock::now() - start);");
  EXPECT_EQ(found(p, kStartUp), kNothing);
}

TEST(TimerIncludesStartup, HoldsAtTheFirstEvent) {
  Program p;
  const EventId start = p.event();
  const EventId stop = p.event();
  const Step first = p.record(start);
  p.other(CallKind::load_code, 20ms);
  p.launch();
  p.record(stop);
  p.wait_for(stop);
  p.elapsed(start, stop);
  EXPECT_EQ(found(p, kStartUp), certain_at(first));
}

}  // namespace
}  // namespace kerntime::test
