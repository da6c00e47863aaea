#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kEarlyAccess = "missing-sync";

struct EarlyHostAccess : testing::Test {
  Program p{{.host_accesses = true}};
  StreamId first = p.stream(), second = p.stream();
  Location data = p.allocate(), host = p.allocate(Memory::pinned), managed = p.allocate(Memory::managed);
};

TEST_F(EarlyHostAccess, ReadingADownloadIsCertainEvenIfItHappenedToBeOver) {
  p.copy_async({host, data, first});
  p.work(1s);
  const Step read = p.host_read(host + kHalf);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(read));
}

TEST_F(EarlyHostAccess, AnUploadsSourceMayBeReadButNotOverwritten) {
  p.copy_async({data, host, first});
  p.host_read(host);
  const Step write = p.host_write(host);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(write));
}

TEST_F(EarlyHostAccess, ReadingAKernelsOutputIsLikely) {
  p.launch({.arguments = {writes(managed)}});
  const Step read = p.host_read(managed);
  EXPECT_EQ(found(p, kEarlyAccess), likely_at(read));
}

TEST_F(EarlyHostAccess, AKernelsInputMayBeReadButNotOverwritten) {
  p.launch({.arguments = {reads(managed)}});
  p.host_read(managed);
  const Step write = p.host_write(managed);
  EXPECT_EQ(found(p, kEarlyAccess), likely_at(write));
}

TEST_F(EarlyHostAccess, IsSilentOnMemoryThatTheKernelWasNotGiven) {
  p.launch({.arguments = {writes(managed)}});
  p.host_write(host);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, OnlyAWaitForTheRightStreamProtects) {
  p.copy_async({host, data, first});
  p.wait_for(second);
  const Step early = p.host_read(host);
  p.wait_for(first);
  p.host_read(host);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(early));
}

TEST_F(EarlyHostAccess, OnlyASuccessfulQueryProtects) {
  p.copy_async({host, data, first});
  p.query(first);
  const Step early = p.host_read(host);
  p.work(1ms);
  p.query(first);
  p.host_read(host);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(early));
}

TEST_F(EarlyHostAccess, AHostFunctionsStartProtects) {
  p.copy_async({host, data, first});
  p.start_host_function(p.host_function(first));
  p.host_read(host);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, AnotherThreadsWaitProtectsOnceItHasReturned) {
  p.copy_async({host, data, first});
  p.join(p.spawn([&] { p.wait_for(first); }));
  p.host_read(host);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, ASystemCallTouchesAllOfItsBuffer) {
  p.copy_async({data, host + kHalf, first, kHalf});
  p.read_file_into(host, kHalf);
  const Step whole = p.read_file_into(host, kMebibyte);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(whole));
}

TEST_F(EarlyHostAccess, ALoopGivesOneFindingWithItsCount) {
  for (int round = 0; round < 4; ++round) {
    p.copy_async({host, data, first});
    p.host_read(host);
  }
  EXPECT_EQ(only(p, kEarlyAccess).count, 4U);
}

TEST_F(EarlyHostAccess, ATinyMappedAllocationIsAFlag) {
  const Location flag = p.allocate(Memory::pinned, sizeof(int));
  p.launch({.arguments = {writes(flag)}});
  p.host_write(flag);
  p.host_read(flag);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, ATinyDownloadIsNoFlag) {
  const Location sum = p.allocate(Memory::pinned, sizeof(int));
  p.copy_async({sum, data, first, sizeof(int)});
  const Step read = p.host_read(sum);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(read));
}

TEST_F(EarlyHostAccess, PollingIsNoFaultAndNorIsReadingWhatItAnnounces) {
  p.launch({.arguments = {writes(host), writes(managed)}});
  p.code("while (*done == 0) {}", p.host_read(host).line);
  p.host_read(managed);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, PollingWithAPauseInTheLoopsBodyIsNoFault) {
  p.launch({.takes = 10ms, .arguments = {writes(host)}});
  p.code("while (*done == 0) {", p.host_read(host).line);
  p.work(11ms);
  p.wait();
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, AFlagSaysNothingOfACopyQueuedAfterItWasRead) {
  const Location flag = p.allocate(Memory::pinned, sizeof(int));
  p.launch({.arguments = {writes(flag)}});
  p.host_read(flag);
  p.copy_async({host, data, first});
  const Step read = p.host_read(host);
  EXPECT_EQ(found(p, kEarlyAccess), certain_at(read));
}

TEST_F(EarlyHostAccess, TheHostMayFillOneHalfWhileTheOtherIsUploaded) {
  p.copy_async({data, host, first, kHalf});
  p.host_write(host + kHalf);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, TheHostMayWorkOnEitherHalfWhileAKernelHasTheOther) {
  p.launch({.arguments = {writes(managed), writes(host + kHalf)}});
  p.host_write(managed + kHalf);
  p.host_write(host);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, AGridThatFitsTheWholeArrayReachesItsMiddle) {
  p.launch({.arguments = {writes(managed)}, .blocks = kMebibyte / sizeof(float) / 256, .threads = 256});
  const Step early = p.host_read(managed + kHalf);
  EXPECT_EQ(found(p, kEarlyAccess), likely_at(early));
}

TEST_F(EarlyHostAccess, AGridOfAnotherSizeSaysNothingOfTheMiddle) {
  constexpr std::uint32_t kFitting = kMebibyte / sizeof(float) / 256;
  for (const std::uint32_t blocks : {kFitting / 2, kFitting - 1, kFitting + 1, kFitting * 2}) {
    p.launch({.arguments = {writes(managed)}, .blocks = blocks, .threads = 256});
    p.host_write(managed + kHalf);
    p.wait();
  }
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, TheHostMayReadOneKernelsFinishedHalfWhileAnotherRuns) {
  p.launch({.stream = first, .arguments = {writes(managed)}});
  p.launch({.stream = second, .arguments = {writes(managed + kHalf)}});
  p.wait_for(first);
  p.host_read(managed);
  const Step early = p.host_read(managed + kHalf);
  EXPECT_EQ(found(p, kEarlyAccess), likely_at(early));
}

TEST_F(EarlyHostAccess, TheHostMayFillTheNextOfManyChunksWhileAKernelHasTheLast) {
  constexpr std::uint64_t kChunk = kMebibyte / 16;
  for (std::uint64_t at = 0; at < kMebibyte; at += kChunk) {
    p.host_write(managed + at);
    p.launch({.arguments = {writes(managed + at)}});
  }
  p.wait();
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

TEST_F(EarlyHostAccess, MemoryThatCouldNotBeGuardedGivesNoFinding) {
  p.copy_async({host, data, first});
  p.leave_unguarded(host);
  EXPECT_EQ(found(p, kEarlyAccess), kNothing);
}

}  // namespace
}  // namespace kerntime::test
