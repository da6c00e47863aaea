#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kEventsMiss = "events-miss-gpu-work";

// Returns the elapsed-time call.
Step timed(Program& p, StreamId stream, const Program::Body& body) {
  const EventId start = p.event();
  const EventId stop = p.event();
  p.record(start, stream);
  body();
  p.record(stop, stream);
  p.wait_for(stop);
  return p.elapsed(start, stop);
}

TEST(EventsMissGpuWork, LegacyEventsBracketEveryBlockingStream) {
  for (const StreamKind kind : {StreamKind::blocking, StreamKind::per_thread}) {
    Program p;
    timed(p, p.legacy(), [&] { p.launch({p.stream(kind)}); });
    EXPECT_EQ(found(p, kEventsMiss), kNothing);
  }
}

TEST(EventsMissGpuWork, HoldsForANonBlockingStreamWithOrWithoutGpuTimes) {
  for (const bool gpu_times : {true, false}) {
    Program p({.gpu_times = gpu_times});
    const Step read = timed(p, p.legacy(), [&] { p.launch({p.stream()}); });
    EXPECT_EQ(found(p, kEventsMiss), certain_at(read));
    EXPECT_EQ(only(p, kEventsMiss).cost.has_value(), gpu_times);
  }
}

TEST(EventsMissGpuWork, HoldsForWorkOnAnotherGpu) {
  Program p;
  const Step read = timed(p, p.legacy(), [&] {
    p.set_device(1);
    p.launch();
  });
  EXPECT_EQ(found(p, kEventsMiss), certain_at(read));
}

TEST(EventsMissGpuWork, IsSilentForAStreamThatIsJoinedOrWaitedFor) {
  for (const bool joined : {true, false}) {
    Program p;
    const StreamId main = p.stream();
    const StreamId side = p.stream();
    const EventId done = p.event();
    timed(p, main, [&] {
      p.launch({side});
      p.record(done, side);
      joined ? p.await(done, main) : p.wait_for(side);
    });
    EXPECT_EQ(found(p, kEventsMiss), kNothing) << joined;
  }
}

TEST(EventsMissGpuWork, IsSilentWhenEachGpuHasItsOwnPair) {
  Program p;
  timed(p, p.legacy(), [&] {
    p.launch();
    p.set_device(1);
    timed(p, p.legacy(), [&] { p.launch({.takes = 10us}); });
  });
  EXPECT_EQ(found(p, kEventsMiss), kNothing);
}

struct EventPair : testing::Test {
  EventPair() {
    p.record(start);
    p.launch();
    p.record(stop);
  }
  Program p;
  EventId start = p.event(), stop = p.event();
};

TEST_F(EventPair, ReadBeforeTheSecondIsDoneIsAnError) {
  p.wait_for(start);
  const Step read = p.elapsed(start, stop);
  EXPECT_EQ(found(p, kEventsMiss), certain_at(read));
}

TEST_F(EventPair, ReadInTimeByLuckIsAnError) {
  p.work(5ms);
  const Step read = p.elapsed(start, stop);
  EXPECT_EQ(found(p, kEventsMiss), certain_at(read));
}

TEST_F(EventPair, ReadAfterABlockingCopyIsRight) {
  p.copy({kPageable, p.allocate()});
  p.elapsed(start, stop);
  EXPECT_EQ(found(p, kEventsMiss), kNothing);
}

TEST_F(EventPair, ReadAfterASuccessfulQueryIsRight) {
  while (p[p.query(stop)].result != kSuccess) p.work(100us);
  p.elapsed(start, stop);
  EXPECT_EQ(found(p, kEventsMiss), kNothing);
}

TEST_F(EventPair, ReadAgainUntilThereIsAnAnswerIsRight) {
  while (p[p.elapsed(start, stop)].result != kSuccess) p.work(100us);
  EXPECT_EQ(found(p, kEventsMiss), kNothing);
}

TEST_F(EventPair, RecordedAgainNeedsAnotherWait) {
  p.wait_for(stop);
  p.launch();
  p.record(stop);
  const Step read = p.elapsed(start, stop);
  EXPECT_EQ(found(p, kEventsMiss), certain_at(read));
}

TEST_F(EventPair, ReadWithAnEventNeverRecordedIsAnError) {
  p.wait();
  const Step read = p.elapsed(start, p.event());
  p[read].result = 400;
  EXPECT_EQ(found(p, kEventsMiss), certain_at(read));
}

}  // namespace
}  // namespace kerntime::test
