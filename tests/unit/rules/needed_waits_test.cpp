// Waits that CUDA's documents would let go, and calls that the model does not follow.
#include "rules/wait_purpose.hpp"

namespace kerntime::test {
namespace {

struct NeededWait : WaitPurpose {
  Step launch_and_wait_in(StreamId stream) {
    p.launch({stream});
    return p.wait_for(stream);
  }

  // Ends the program with a wait and no more work, which would bring an order of its own.
  Purpose before_the_end(Step wait) {
    p.wait();
    return judged(wait);
  }

  StreamId blocking = p.stream(StreamKind::blocking), side = p.stream(), second = p.stream();
  EventId event = p.event();
};

TEST_F(NeededWait, BeforeAPeerCopyOfANonBlockingStreamsWork) {
  const Copy between_buffers{p.allocate(), p.allocate()};
  const Step wait = launch_and_wait_in(side);
  p[p.copy(between_buffers)].set(CallFlag::whole_context);
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, AfterAPeerCopyThatANonBlockingStreamUses) {
  p[p.copy({p.allocate(), p.allocate()})].set(CallFlag::whole_context);
  const Step wait = p.wait();
  p.launch({side});
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, BeforeAKernelThatMayStartEarly) {
  const Step wait = launch_and_wait_in(side);
  p[p.launch({side})].set(CallFlag::early_start);
  EXPECT_EQ(before_the_end(wait), Purpose::early_start);
}

TEST_F(NeededWait, BeforeAGraphThatWaitsForItsWorkOnlyAtOneNode) {
  const Step wait = launch_and_wait_in(side);
  p.record(event, side);
  p[p.await(event, second)].set(CallFlag::in_graph);
  p.launch_graph(p.graph(), second);
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, IsNotOneBeforeAStreamThatWaitsForItsWork) {
  const Step wait = launch_and_wait_in(side);
  p.record(event, side);
  p.await(event, second);
  p.launch_graph(p.graph(), second);
  EXPECT_EQ(before_the_end(wait), Purpose::redundant);
}

TEST_F(NeededWait, WhereOnlyAGraphsNodeBringsADownloadUnderIt) {
  p.copy_async({kPageable, p.allocate(), side});
  p.record(event, side);
  p[p.await(event, second)].set(CallFlag::in_graph);
  p.launch_graph(p.graph(), second);
  EXPECT_EQ(before_the_end(p.wait_for(second)), Purpose::host_copy);
}

TEST_F(NeededWait, BeforeAnEventThatALaunchRecordsEarly) {
  p.launch({side});
  p[p.record(event, side)].set(CallFlag::in_graph);
  const Step wait = p.wait_for(side);
  p.await(event, second);
  p.launch({second});
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, BeforeAWaitForAStreamThatHoldsOnlyAnAllocation) {
  const Location memory = p.allocate();
  const Step wait = launch_and_wait();
  p[p.free_async(memory, blocking)].kind = CallKind::allocate;
  p.wait_for(blocking);
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, BeforeAWaitForAStreamThatHoldsOnlyAnEmptyGraph) {
  const Step wait = launch_and_wait();
  p.launch_graph(p.empty_graph(), blocking);
  p.wait_for(blocking);
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, WhereAnEventWaitOnlyForksACapture) {
  p.launch({side});
  p.record(event, side);
  const Step wait = p.wait_for(side);
  p[p.record(event, blocking)].set(CallFlag::captured);
  p.await(event, second);
  p.launch({second});
  EXPECT_EQ(before_the_end(wait), Purpose::other_stream);
}

TEST_F(NeededWait, BeforeAnAllocationThatMayNeedWhatAQueuedFreeGivesBack) {
  const Step plain = launch_and_wait_in(side);
  p.free_async(p.allocate(), side);
  const Step wait = p.wait_for(side);
  p.allocate();
  EXPECT_EQ(before_the_end(wait), Purpose::freed_memory);
  EXPECT_EQ(judged(plain), Purpose::redundant);
}

TEST_F(NeededWait, BeforeACallThatIsNotKnownToBeHarmless) {
  const Step wait = launch_and_wait();
  p.other(CallKind::opaque);
  const Step after = launch_and_wait();
  EXPECT_EQ(of(wait), Purpose::opaque_call);
  EXPECT_EQ(judged(after), Purpose::redundant);
}

TEST_F(NeededWait, AfterACallThatMayHaveSubmittedWorkUntilThatStreamOrTheDeviceIsDrained) {
  p[p.other(CallKind::opaque)].set(CallFlag::async);
  const Step first = launch_and_wait_in(side);
  const Step again = launch_and_wait_in(side);
  const Step device = p.wait();
  const Step later = launch_and_wait_in(side);
  EXPECT_EQ(before_the_end(first), Purpose::opaque_call);
  EXPECT_EQ(judged(again), Purpose::redundant);
  EXPECT_EQ(judged(device), Purpose::opaque_call);
  EXPECT_EQ(judged(later), Purpose::redundant);
}

TEST_F(NeededWait, ThatBlockedWhileNothingRanAndTheOneBeforeIt) {
  const Step before = launch_and_wait();
  const Step blocked = p.wait();
  p[blocked].exit += 1ms;
  p.work(1ms);
  EXPECT_EQ(of(blocked), Purpose::blocked);
  EXPECT_EQ(judged(before), Purpose::blocked);
}

TEST_F(NeededWait, ForAKernelThatWasGivenHostMemory) {
  p[p.launch()].set(CallFlag::host_pointer);
  EXPECT_EQ(of(p.wait()), Purpose::host_memory);
}

TEST_F(NeededWait, ForAnyKernelOnceAHostPointerWasUploaded) {
  p[p.copy({p.allocate(), kPageable})].set(CallFlag::host_pointer);
  EXPECT_EQ(of(launch_and_wait()), Purpose::host_memory);
}

TEST(NeededWaits, WhereANetworkCardOrADiskMayUseTheGpusMemory) {
  for (const std::string library : {"libibverbs.so.1", "libfabric.so.1", "libcufile.so.0", "libm.so.6"}) {
    Program p;
    p.load_library("/usr/lib/" + library);
    p.launch();
    const Step wait = p.wait();
    p.launch();
    p.wait();
    EXPECT_EQ(verdict_on(p, wait), library == "libm.so.6" ? "redundant" : "unjudged") << library;
  }
}

TEST_F(NeededWait, ForAnEventThatCapturedTheWholeContextEndsATimer) {
  p.read_clock("auto start = now();");
  p.launch({side});
  p.record(event, side);
  const Step all = p.record(event, second);
  p.wait_for(event);
  p.work(2ms);
  const Step stop = p.read_clock("print(now() - start);");
  EXPECT_EQ(found(p, "timer-misses-gpu-work"), certain_at(stop));
  p[all].set(CallFlag::whole_context);
  EXPECT_EQ(found(p, "timer-misses-gpu-work"), kNothing);
}

}  // namespace
}  // namespace kerntime::test
