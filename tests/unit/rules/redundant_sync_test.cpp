#include <gtest/gtest.h>

#include "analysis/facts.hpp"
#include "program.hpp"
#include "rules/wait_purpose.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kRedundant = "redundant-sync";

TEST(RedundantSync, HoldsBetweenTwoLaunchesWithOrWithoutGpuTimes) {
  for (const bool gpu_times : {true, false}) {
    Program p({.gpu_times = gpu_times});
    p.launch();
    const Step wait = p.wait();
    p.launch();
    p.wait();
    EXPECT_EQ(found(p, kRedundant), certain_at(wait));
    EXPECT_EQ(only(p, kRedundant).cost.has_value(), gpu_times);
    EXPECT_LT(only(p, kRedundant).cost, 20us) << "the cost is the time lost, not the time blocked";
  }
}

TEST(RedundantSync, SaysRemoveIfEveryRunIsRedundant) {
  Program p;
  for (int round = 0; round < 5; ++round) {
    p.launch();
    p.wait();
  }
  p.copy({kPageable, p.allocate()});
  EXPECT_TRUE(wording_of(only(p, kRedundant)).fix.starts_with("remove"));
  EXPECT_EQ(only(p, kRedundant).count, 5U);
}

TEST(RedundantSync, SaysMoveAfterTheLoopIfAllButTheLastAre) {
  Program p;
  const Location data = p.allocate();
  for (int round = 0; round < 5; ++round) {
    p.launch();
    p.wait();
  }
  p.free(data);
  EXPECT_TRUE(wording_of(only(p, kRedundant)).fix.starts_with("move it after the loop"));
  EXPECT_EQ(only(p, kRedundant).count, 4U);
}

TEST(RedundantSync, IsSilentIfARunInTheMiddleIsNeeded) {
  Program p;
  for (int round = 0; round < 5; ++round) {
    p.launch();
    p.wait();
    if (round == 2) p.free(p.allocate());
  }
  EXPECT_EQ(found(p, kRedundant), kNothing);
}

TEST(RedundantSync, AHelperCalledFromTwoLinesIsNoLoop) {
  Program p;
  const auto step = [&] {
    p.launch();
    p.wait();
  };
  p.call("step()", "step();", step);
  p.call("step()", "step();", step);
  EXPECT_EQ(found(p, kRedundant), kNothing);
}

TEST(RedundantSync, OfTwoWaitsInARowOnlyOneGoes) {
  Program p;
  p.read_clock("auto start = now();");
  p.launch();
  p.wait_for(p.legacy());
  p.wait();
  p.read_clock("report(now() - start);");
  EXPECT_EQ(only(p, kRedundant).count, 1U);
}

TEST(RedundantSync, AWaitForOneGpuDoesNotCoverAnother) {
  Program p;
  p.launch();
  p.set_device(1);
  p.launch();
  p.wait();
  p.set_device(0);
  p.wait();
  EXPECT_EQ(found(p, kRedundant), kNothing);
}

TEST(RedundantSync, ALibrarysWaitIsNotTheUsersToRemove) {
  Program p;
  p.library("thrust::fill()", [&] {
    p.launch();
    p.wait();
  });
  p.wait();
  EXPECT_EQ(found(p, kRedundant), kNothing);
}

TEST(RedundantSync, CopiesThatPromiseNoWaitCoverNothing) {
  Program p;
  const Location data = p.allocate();
  p.launch();
  p.wait();
  p.copy({p.allocate(), data});
  p.copy_async({kPageable, data});
  EXPECT_EQ(found(p, kRedundant), kNothing);
}

TEST_F(WaitPurpose, IsNoneWhereALaterWaitCoversIt) { EXPECT_EQ(of(launch_and_wait()), Purpose::redundant); }

TEST_F(WaitPurpose, IsIdleBeforeAnyWork) { EXPECT_EQ(of(p.wait()), Purpose::idle); }

TEST_F(WaitPurpose, IsToBeTheLastWait) { EXPECT_EQ(judged(launch_and_wait()), Purpose::last_wait); }

TEST_F(WaitPurpose, IsATimerThatStartsOrStopsAfterIt) {
  const Step before = launch_and_wait();
  p.read_clock("auto start = now();");
  const Step inside = launch_and_wait();
  p.read_clock("report(now() - start);");
  EXPECT_EQ(of(before), Purpose::timer);
  EXPECT_EQ(judged(inside), Purpose::timer);
}

TEST_F(WaitPurpose, IsAStartEventOrAnEventRead) {
  const EventId start = p.event();
  const EventId stop = p.event();
  const Step before = launch_and_wait();
  p.record(start);
  p.launch();
  p.record(stop);
  const Step after = p.wait_for(stop);
  p.elapsed(start, stop);
  EXPECT_EQ(of(before), Purpose::timer);
  EXPECT_EQ(judged(after), Purpose::event_read);
}

TEST_F(WaitPurpose, IsAnEventReadEvenBeforeAnyWork) {
  const EventId start = p.event();
  const EventId stop = p.event();
  p.record(start);
  p.record(stop);
  const Step wait = p.wait_for(stop);
  p.elapsed(start, stop);
  EXPECT_EQ(of(wait), Purpose::event_read);
}

TEST_F(WaitPurpose, IsAQueryAndNotMadeRedundantByIt) {
  const Step wait = launch_and_wait();
  p.query(p.legacy());
  EXPECT_EQ(of(wait), Purpose::query);
}

TEST_F(WaitPurpose, IsToOrderAnotherStream) {
  const Step wait = launch_and_wait();
  p.launch({p.stream()});
  EXPECT_EQ(of(wait), Purpose::other_stream);
}

TEST_F(WaitPurpose, IsToOrderAnotherGpu) {
  const Step wait = launch_and_wait();
  p.set_device(1);
  p.launch();
  p.set_device(0);
  EXPECT_EQ(of(wait), Purpose::other_stream);
}

TEST_F(WaitPurpose, IsAFree) {
  const Location data = p.allocate();
  const Step wait = launch_and_wait();
  p.free(data);
  EXPECT_EQ(of(wait), Purpose::free);
}

TEST_F(WaitPurpose, IsNotAFreeInStreamOrder) {
  const Location data = p.allocate();
  const Step wait = launch_and_wait();
  p.free_async(data, p.legacy());
  EXPECT_EQ(of(wait), Purpose::redundant);
}

TEST_F(WaitPurpose, IsARange) {
  const Step wait = launch_and_wait();
  p.open_range();
  EXPECT_EQ(of(wait), Purpose::range);
}

TEST_F(WaitPurpose, IsTheOrderOfPrintf) {
  const Step wait = launch_and_wait();
  p[wait].set(CallFlag::printed);
  EXPECT_EQ(of(wait), Purpose::printf_order);
}

TEST_F(WaitPurpose, IsToReportAnError) {
  const Step wait = launch_and_wait();
  p[wait].result = 700;
  EXPECT_EQ(of(wait), Purpose::error_report);
}

TEST_F(WaitPurpose, MayBeAnUnpairedClockRead) {
  const Step wait = launch_and_wait();
  p.read_clock("stamps.push_back(now());");
  EXPECT_EQ(of(wait), Purpose::clock_read);
}

TEST_F(WaitPurpose, MayBeALibrarysTimer) {
  const Step wait = launch_and_wait();
  p[p.launch()].set(CallFlag::after_library_clock);
  EXPECT_EQ(of(wait), Purpose::library_clock);
}

TEST_F(WaitPurpose, MayBeHostVisibleMemoryOnlyWhileItLives) {
  for (const Memory memory : {Memory::pinned, Memory::managed}) {
    const Location shared = p.allocate(memory);
    EXPECT_EQ(of(launch_and_wait()), Purpose::host_memory);
    p.free(shared);
  }
  EXPECT_EQ(of(launch_and_wait()), Purpose::redundant);
}

TEST_F(WaitPurpose, MayBeAnAsynchronousDownload) {
  p.copy_async({kPageable, p.allocate()});
  EXPECT_EQ(of(p.wait()), Purpose::host_copy);
}

TEST_F(WaitPurpose, MayBeTheSourceOfAnAsynchronousUpload) {
  p.copy_async({p.allocate(), p.allocate(Memory::pinned)});
  EXPECT_EQ(of(p.wait()), Purpose::host_copy);
}

TEST_F(WaitPurpose, MayBeAGraphThatTouchesTheHost) {
  p.launch_graph(p.graph(true));
  EXPECT_EQ(of(p.wait()), Purpose::host_copy);
}

TEST_F(WaitPurpose, MayBeWhatAHostFunctionWrote) {
  p.launch();
  p.host_function();
  EXPECT_EQ(of(p.wait()), Purpose::host_function);
}

TEST_F(WaitPurpose, MayBeAnotherThread) {
  const Step wait = launch_and_wait();
  p.on(p.thread(), [&] { p.launch(); });
  EXPECT_EQ(of(wait), Purpose::other_threads);
}

TEST_F(WaitPurpose, MayBeAnotherRank) {
  p.load_library("/usr/lib/libmpi.so.40");
  EXPECT_EQ(of(launch_and_wait()), Purpose::other_processes);
}

TEST_F(WaitPurpose, MayBeAProcessThatSharesMemory) {
  p.other(CallKind::share);
  EXPECT_EQ(of(launch_and_wait()), Purpose::other_processes);
}

TEST_F(WaitPurpose, MayBeAnOrderThatCannotBeFollowed) {
  p.other(CallKind::external_order);
  EXPECT_EQ(of(launch_and_wait()), Purpose::unknown_order);
}

TEST_F(WaitPurpose, IsNotTakenOverByAWaitStillBlockedWhenAnotherThreadReadsTheClock) {
  const Step wait = launch_and_wait();
  launch_and_wait();
  p.meanwhile();
  p.on(p.thread(), [&] { p.read_clock("stamps.push_back(now());"); });
  EXPECT_FALSE(may_go(judged(wait)));
}

TEST_F(WaitPurpose, IsNotTakenOverByAnotherThreadsCopyThatHasNotReturned) {
  const Location data = p.allocate();
  const Location scratch = p.allocate();
  p.launch({.arguments = {writes(scratch)}});
  const EventId done = p.event();
  p.record(done);
  p.launch();
  p.on(p.thread(), [&] { p.copy({kPageable, data}); });
  p.meanwhile();
  const Step wait = p.wait_for(done);
  p.launch({.stream = p.stream(), .arguments = {reads(scratch)}});
  EXPECT_FALSE(may_go(of(wait)));
}

}  // namespace
}  // namespace kerntime::test
