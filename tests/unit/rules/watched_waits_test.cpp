#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/notes.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

struct WatchedWait : testing::Test {
  Program p{{.host_accesses = true}};
  StreamId stream = p.stream();
  Location data = p.allocate(), host = p.allocate(Memory::pinned);

  // The verdict on a wait that a later one covers, with `between` run just after it.
  std::string verdict_with(const Program::Body& between) {
    const Step wait = p.wait();
    between();
    p.launch({.stream = stream});
    p.wait();
    return verdict_on(p, wait);
  }
};

TEST(UnwatchedWait, IsNotJudgedAndANoteNamesTheFlagThatWouldSettleIt) {
  Program p;
  p.allocate(Memory::managed);
  p.launch();
  const Step wait = p.wait();
  p.launch();
  p.wait();
  EXPECT_EQ(verdict_on(p, wait), "unjudged");
  EXPECT_TRUE(std::ranges::any_of(p.results().notes,
                                  [](const RunNote& note) { return note.kind == NoteKind::unwatched_memory; }));
}

TEST_F(WatchedWait, IsRedundantIfTheHostTouchesNothing) {
  p.launch({.stream = stream, .arguments = {writes(host)}});
  EXPECT_EQ(verdict_with([] {}), "redundant");
}

TEST_F(WatchedWait, IsNeededForMemoryThatIsNoArgumentOfTheKernel) {
  p.launch({.stream = stream});
  EXPECT_EQ(verdict_with([&] { p.host_read(host); }), "needed");
}

TEST_F(WatchedWait, IsNeededByAnAccessThatFollowsMoreWork) {
  p.copy_async({host, data, stream});
  const auto overlap = [&] {
    p.launch({.stream = stream});
    p.host_read(host);
  };
  EXPECT_EQ(verdict_with(overlap), "needed");
}

TEST_F(WatchedWait, IsNeededToOverwriteAnUploadsSource) {
  p.copy_async({data, host, stream});
  EXPECT_EQ(verdict_with([&] { p.host_write(host); }), "needed");
}

TEST_F(WatchedWait, IsNotNeededToReadAnUploadsSource) {
  p.copy_async({data, host, stream});
  EXPECT_EQ(verdict_with([&] { p.host_read(host); }), "redundant");
}

TEST_F(WatchedWait, IsNotNeededForTheHalfThatIsNotCopied) {
  p.copy_async({host, data, stream, kHalf});
  EXPECT_EQ(verdict_with([&] { p.host_read(host + kHalf, kHalf); }), "redundant");
}

TEST_F(WatchedWait, IsNotJudgedIfANeighboursAccessOpenedTheCopysPage) {
  p.copy_async({host + 64, data, stream, 64});
  EXPECT_EQ(verdict_with([&] { p.host_read(host); }), "unjudged");
}

TEST_F(WatchedWait, IsNotJudgedIfTheGuardLapsed) {
  p.launch({.stream = stream});
  EXPECT_EQ(verdict_with([&] { p.leave_unguarded(host); }), "unjudged");
}

TEST_F(WatchedWait, IsNotJudgedWhileUnguardableMemoryIsLive) {
  p.leave_unguarded(host, CallFlag::for_good);
  p.launch({.stream = stream});
  EXPECT_EQ(verdict_with([] {}), "unjudged");
  EXPECT_FALSE(p.results().summary.complete);
}

TEST_F(WatchedWait, IsJudgedAgainOnceUnguardableMemoryIsFreed) {
  p.leave_unguarded(host, CallFlag::for_good);
  p.free(host);
  p.launch({.stream = stream});
  EXPECT_EQ(verdict_with([] {}), "redundant");
}

TEST_F(WatchedWait, IsNotJudgedAfterADownloadToPageableMemory) {
  p.copy_async({kPageable, data, stream});
  EXPECT_EQ(verdict_with([] {}), "unjudged");
}

TEST_F(WatchedWait, StaysIfTheHostThenCopiesTheDownloadToOtherHostMemory) {
  p.copy_async({host, data, stream});
  EXPECT_NE(verdict_with([&] { p.copy_async({kPageable, host, p.stream()}); }), "redundant");
}

TEST_F(WatchedWait, StaysInALoopIfOnlySomeRoundsRead) {
  for (int round = 0; round < 6; ++round) {
    p.copy_async({host, data, stream});
    p.wait();
    if (round % 3 == 1) p.host_read(host);
  }
  p.wait();
  EXPECT_EQ(found(p, "redundant-sync"), kNothing);
}

TEST_F(WatchedWait, OfTwoInARowBeforeAReadOnlyOneMayGo) {
  p.copy_async({host, data, stream});
  const Step first = p.wait();
  const Step second = p.wait();
  p.host_read(host);
  p.wait();
  EXPECT_NE(verdict_on(p, first) == "needed", verdict_on(p, second) == "needed");
}

}  // namespace
}  // namespace kerntime::test
