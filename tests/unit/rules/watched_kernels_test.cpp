// Which launches are watched, and what their bytes then show.
#include <gmock/gmock.h>

#include "analysis/waits/conflicts.hpp"
#include "analysis/waits/doubts.hpp"
#include "analysis/waits/races.hpp"
#include "rules/wait_purpose.hpp"

namespace kerntime::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct WatchedKernels : WaitPurpose {
  void saw(Step launch, wire::Touch kind, Location at, std::uint64_t bytes = 64) {
    seen[launch.id].bytes.at(kind) = measure::footprint_of(at.address, bytes);
  }

  [[nodiscard]] std::vector<Conflict> conflicts() const { return find_conflicts(p.trace(), seen); }

  [[nodiscard]] Doubts doubts() const {
    const Trace trace = p.trace();
    return launches_in_doubt(Facts(trace));
  }

  [[nodiscard]] Weight weight() const {
    const Trace trace = p.trace();
    return weigh(Facts(trace), conflicts().at(0));
  }

  std::map<CallId, Touched> seen;
  StreamId one = p.stream(), other = p.stream();
  Location data = p.allocate();
};

TEST_F(WatchedKernels, OnlyLaunchesThatNothingOrdersAreInDoubt) {
  const EventId event = p.event();
  p.launch({.stream = one});
  p.record(event, one);
  const Step after_the_event = p.launch({.stream = one});
  p.await(event, other);
  const Step beside_it = p.launch({.stream = other});
  p.wait();
  p.launch({.stream = one});
  EXPECT_THAT(doubts().chosen, ElementsAre(after_the_event.id, beside_it.id));
}

TEST_F(WatchedKernels, ALibrarysOwnMemsetsInAStreamOfTheirOwnPutNothingInDoubt) {
  Step clearing;
  p.library("cudnnCreate", [&] { clearing = p.memset(data); });
  p[clearing].stream = other;
  const Step launch = p.launch({.stream = one});
  EXPECT_THAT(doubts().chosen, IsEmpty());
  p[p.memset(data)].stream = other;
  EXPECT_THAT(doubts().chosen, ElementsAre(launch.id));
}

TEST_F(WatchedKernels, ALongRunIsWatchedInPartWithEveryDifferentLaunch) {
  for (int round = 0; round < 1000; ++round) p.launch({.stream = one});
  const Step last = p.launch({.stream = other});
  const Doubts found = doubts();
  EXPECT_EQ(found.unordered.size(), 1001);
  EXPECT_LE(found.chosen.size(), 250);
  EXPECT_EQ(found.chosen.back(), last.id);
}

TEST_F(WatchedKernels, AWaitThatPinnedMemoryLeavesUnjudgedIsSettledByItsKernel) {
  p.allocate(Memory::pinned);
  const Step launch = p.launch({.arguments = {writes(data)}});
  const Step wait = p.wait();
  EXPECT_EQ(of(wait), Purpose::host_memory);
  EXPECT_THAT(doubts().chosen, ElementsAre(launch.id));
  p[launch].set(CallFlag::stays_on_gpu);
  EXPECT_EQ(judged(wait), Purpose::redundant);
}

TEST_F(WatchedKernels, AKernelThatIsGivenPinnedMemoryCouldSettleNothing) {
  p.launch({.arguments = {writes(p.allocate(Memory::pinned))}});
  EXPECT_EQ(of(p.wait()), Purpose::host_memory);
  EXPECT_THAT(doubts().chosen, IsEmpty());
}

TEST_F(WatchedKernels, ACopyConflictsWithTheBytesThatAKernelWrites) {
  const Step copy = p.copy_async({p.allocate(Memory::pinned), data, one});
  saw(p.launch({.stream = other}), wire::kChanged, data + (kMebibyte - 10));
  ASSERT_EQ(conflicts().size(), 1);
  const Conflict found = conflicts().front();
  EXPECT_EQ(std::tuple(found.first, found.bytes, found.first_writes, found.second_writes),
            std::tuple(copy.id, 10, false, true));
}

TEST_F(WatchedKernels, MemoryThatWasAllocatedInBetweenIsAnothers) {
  const Step first = p.launch({.stream = one});
  const Location later = p.allocate();
  saw(first, wire::kChanged, later);
  saw(p.launch({.stream = other}), wire::kRead, later);
  EXPECT_THAT(conflicts(), IsEmpty());
}

TEST_F(WatchedKernels, AVariableRacesOnlyIfItIsRead) {
  constexpr Location kVariable{0x1000};
  saw(p.launch({.stream = one}), wire::kChanged, kVariable);
  const Step second = p.launch({.stream = other});
  saw(second, wire::kChanged, kVariable);
  EXPECT_THAT(conflicts(), IsEmpty());
  saw(second, wire::kRead, kVariable);
  EXPECT_EQ(conflicts().size(), 1);
  seen[second.id].about.uses_heap = true;
  EXPECT_THAT(conflicts(), IsEmpty());
}

TEST_F(WatchedKernels, WhatTheDefaultStreamFilledLongAgoIsNoRace) {
  saw(p.launch(), wire::kChanged, data);
  p.work(5ms);
  saw(p.launch({.stream = other}), wire::kRead, data);
  EXPECT_EQ(weight(), Weight::long_finished);
}

TEST_F(WatchedKernels, WhatAnotherStreamFilledLongAgoIsOne) {
  saw(p.launch({.stream = one}), wire::kChanged, data);
  p.work(5ms);
  saw(p.launch({.stream = other}), wire::kRead, data);
  EXPECT_EQ(weight(), Weight::race);
}

}  // namespace
}  // namespace kerntime::test
