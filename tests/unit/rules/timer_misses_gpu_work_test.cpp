#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kTimerMisses = "timer-misses-gpu-work";

// Returns the second read.
Step timed(Program& p, const Program::Body& body) {
  p.read_clock("auto start = steady_clock::now();");
  body();
  const Step stop = p.read_clock("auto stop = steady_clock::now();");
  p.code("report(stop - start);");
  return stop;
}

TEST(TimerMissesGpuWork, HoldsAtTheSecondReadAndCostsWhatWasMissed) {
  Program p;
  const Step stop = timed(p, [&] { p.launch({.takes = 1ms}); });
  p.wait();
  EXPECT_EQ(found(p, kTimerMisses), certain_at(stop));
  EXPECT_EQ(only(p, kTimerMisses).severity, Severity::error);
  EXPECT_GT(only(p, kTimerMisses).cost, 990us);
  EXPECT_LE(only(p, kTimerMisses).cost, 1ms);
}

TEST(TimerMissesGpuWork, HoldsWithoutGpuTimesAtAnUnknownCost) {
  Program p({.gpu_times = false});
  const Step stop = timed(p, [&] { p.launch(); });
  EXPECT_EQ(found(p, kTimerMisses), certain_at(stop));
  EXPECT_FALSE(only(p, kTimerMisses).cost);
}

TEST(TimerMissesGpuWork, HoldsEvenIfTheKernelHappenedToFinish) {
  Program p;
  const Step stop = timed(p, [&] {
    p.launch();
    p.work(5ms);
  });
  EXPECT_EQ(found(p, kTimerMisses), certain_at(stop));
}

TEST(TimerMissesGpuWork, IsOneFindingHoweverOftenItRuns) {
  Program p;
  for (int round = 0; round < 5; ++round) timed(p, [&] { p.launch(); });
  EXPECT_EQ(only(p, kTimerMisses).count, 5U);
}

TEST(TimerMissesGpuWork, HoldsForGraphsAndForTransfersThatDoNotBlock) {
  for (int kind = 0; kind < 4; ++kind) {
    Program p;
    const Location device = p.allocate();
    const Location other = p.allocate(kind == 3 ? Memory::pinned : Memory::device);
    const Step stop = timed(p, [&] {
      if (kind == 0) p.launch_graph(p.graph());
      if (kind == 1) p.memset(device);
      if (kind == 2) p.copy({other, device});
      if (kind == 3) p.copy_async({other, device});
    });
    EXPECT_EQ(found(p, kTimerMisses), certain_at(stop)) << kind;
  }
}

TEST(TimerMissesGpuWork, IsSilentAfterEveryKindOfWait) {
  for (int kind = 0; kind < 7; ++kind) {
    Program p;
    const StreamId stream = p.stream(StreamKind::blocking);
    const EventId done = p.event();
    const Location result = p.allocate();
    timed(p, [&] {
      p.launch({stream});
      p.record(done, stream);
      p.work(2ms);
      if (kind == 0) p.wait();
      if (kind == 1) p.wait_for(stream);
      if (kind == 2) p.wait_for(done);
      if (kind == 3) p.query(stream);
      if (kind == 4) p.query(done);
      if (kind == 5) p.copy({kPageable, result});
      if (kind == 6) p.start_host_function(p.host_function(stream));
    });
    EXPECT_EQ(found(p, kTimerMisses), kNothing) << kind;
  }
}

TEST(TimerMissesGpuWork, HoldsAfterCallsThatOnlyLookLikeWaits) {
  for (int kind = 0; kind < 4; ++kind) {
    Program p;
    const StreamId stream = p.stream();
    const EventId done = p.event();
    const Location result = p.allocate();
    const Step stop = timed(p, [&] {
      p.launch({stream});
      p.record(done, stream);
      if (kind == 0) p.query(done);
      if (kind == 1) p.await(done);
      if (kind == 2) p.copy({kPageable, result});
      if (kind == 3) p.wait_for(p.event());
    });
    EXPECT_EQ(only(p, kTimerMisses).place.stack.at(0).line, stop.line) << kind;
  }
}

TEST(TimerMissesGpuWork, APlainUploadCountsAsWaitedFor) {
  Program p;
  const Location device = p.allocate();
  timed(p, [&] { p.copy({device, kPageable}); });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, CapturedAndFailedLaunchesAreNoWork) {
  Program p;
  timed(p, [&] {
    p.capture_launch(p.stream());
    p.launch({.result = 1});
  });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, HostCodeMayBeTimedWhileAnEarlierKernelRuns) {
  Program p;
  p.launch();
  timed(p, [&] { p.work(100us); });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, IsSilentWhereAFreeHeldTheHostUntilTheEnd) {
  Program p;
  const Location scratch = p.allocate();
  timed(p, [&] {
    p.launch();
    p.free(scratch);
  });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, IsSilentWhereTheHostMayHavePolledAFlag) {
  Program p;
  const Location flag = p.allocate(Memory::pinned, 4);
  timed(p, [&] {
    p.launch({.arguments = {writes(flag)}});
    p.work(1ms);
  });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, IsSilentWhenEveryLaunchBlocks) {
  Program p;
  p.notice(NoticeKind::launch_blocking);
  timed(p, [&] {
    p.launch();
    p.work(1ms);
  });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, AMissOnAnotherStreamMayBeAPrefetch) {
  Program p;
  const StreamId main = p.stream();
  const Step stop = timed(p, [&] {
    p.launch({p.stream(), 5ms});
    p.launch({main});
    p.wait_for(main);
  });
  EXPECT_EQ(found(p, kTimerMisses), likely_at(stop));
}

TEST(TimerMissesGpuWork, APrefetchIsStillOnlyLikelyBesideAStreamThatACopyWaitsFor) {
  Program p;
  const Location next = p.allocate();
  const Location staged = p.allocate(Memory::pinned);
  const Location result = p.allocate();
  const Step stop = timed(p, [&] {
    p.copy_async({next, staged, p.stream()});
    p.launch();
    p.copy({kPageable, result});
  });
  EXPECT_EQ(found(p, kTimerMisses), likely_at(stop));
}

TEST(TimerMissesGpuWork, APrefetchIsStillOnlyLikelyWhenQueuedAfterTheWait) {
  Program p;
  const StreamId main = p.stream();
  const Location next = p.allocate();
  const Location staged = p.allocate(Memory::pinned);
  const Step stop = timed(p, [&] {
    p.launch({main});
    p.wait_for(main);
    p.copy_async({next, staged, p.stream()});
  });
  EXPECT_EQ(found(p, kTimerMisses), likely_at(stop));
}

TEST(TimerMissesGpuWork, EachGpuNeedsItsOwnWait) {
  for (const bool both : {false, true}) {
    Program p;
    const Step stop = timed(p, [&] {
      p.launch();
      p.set_device(1);
      p.launch();
      p.wait();
      p.set_device(0);
      if (both) p.wait();
    });
    EXPECT_EQ(found(p, kTimerMisses), both ? kNothing : likely_at(stop));
  }
}

TEST(TimerMissesGpuWork, CoversThreadsCreatedAndJoinedInside) {
  Program p;
  const Step stop = timed(p, [&] { p.join(p.spawn([&] { p.launch(); })); });
  EXPECT_EQ(found(p, kTimerMisses), certain_at(stop));
}

TEST(TimerMissesGpuWork, LeavesOtherThreadsWorkAlone) {
  Program p;
  timed(p, [&] {
    p.on(p.thread(), [&] { p.launch(); });
    p.spawn([&] { p.launch(); });
  });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, AnotherThreadMayDoTheWaiting) {
  Program p;
  timed(p, [&] {
    p.launch();
    p.on(p.thread(), [&] { p.wait(); });
  });
  EXPECT_EQ(found(p, kTimerMisses), kNothing);
}

TEST(TimerMissesGpuWork, IsOnlyLikelyIfSomeCallsWentUnseen) {
  Program p;
  p.notice(NoticeKind::missed_entry);
  const Step stop = timed(p, [&] { p.launch(); });
  EXPECT_EQ(found(p, kTimerMisses), likely_at(stop));
}

}  // namespace
}  // namespace kerntime::test
