#include <gtest/gtest.h>

#include "analysis/notes.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kMissing = "missing-sync";

struct MissingSync : testing::Test {
  Program p;
  StreamId compute = p.stream(), transfer = p.stream();
  Location data = p.allocate(), host = p.allocate(Memory::pinned);
};

TEST_F(MissingSync, IsLikelyWhereACopyReadsWhatAKernelMayWrite) {
  p.launch({.stream = compute, .arguments = {writes(data)}});
  const Step copy = p.copy({kPageable, data});
  EXPECT_EQ(found(p, kMissing), likely_at(copy));
}

TEST_F(MissingSync, IsLikelyWhereACopyOverwritesWhatAKernelReads) {
  p.launch({.stream = compute, .arguments = {reads(data)}});
  const Step copy = p.copy_async({data, host, transfer});
  EXPECT_EQ(found(p, kMissing), likely_at(copy));
}

TEST_F(MissingSync, NotesASharedPointerAlsoWhereTheFirstSuchLaunchHasNoPlace) {
  p.launch({.stream = compute, .arguments = {writes(data)}});
  p[p.launch({.stream = transfer, .arguments = {writes(data)}})].stack = {};
  p.launch({.stream = compute, .arguments = {writes(data)}});
  const Results results = p.results();
  EXPECT_EQ(std::ranges::count(results.notes, NoteKind::shared_pointer, &RunNote::kind), 1);
}

TEST_F(MissingSync, IsCertainBetweenTwoCopies) {
  p.copy_async({data, host, transfer});
  const Step copy = p.copy({kPageable, data});
  EXPECT_EQ(found(p, kMissing), certain_at(copy));
}

TEST_F(MissingSync, HoldsAfterAWaitForTheWrongGpu) {
  p.launch({.arguments = {writes(data)}});
  p.set_device(1);
  p.wait();
  const Step copy = p.copy({kPageable, data});
  EXPECT_EQ(found(p, kMissing), likely_at(copy));
}

TEST_F(MissingSync, IsSilentForAPlainPeerCopy) {
  p.launch({.stream = compute, .arguments = {writes(data)}});
  p.set_device(1);
  p[p.copy({p.allocate(), data})].set(CallFlag::whole_context);
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, IsSilentWhenBothOnlyRead) {
  p.launch({.stream = compute, .arguments = {reads(data)}});
  p.copy_async({host, data, transfer});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, IsSilentForAPointerJustPastTheRange) {
  p.launch({.stream = compute, .arguments = {writes(data + 4096)}});
  p.copy_async({host, data, transfer, 4096});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, TakesAPointerOfUnknownTypeToBeRead) {
  p.launch({.stream = compute, .arguments = {{data.address, data.allocation, Access::untyped}}});
  p.copy_async({host, data, transfer});
  EXPECT_EQ(found(p, kMissing), kNothing);
  const Step upload = p.copy_async({data, host, transfer});
  EXPECT_EQ(found(p, kMissing), likely_at(upload));
}

TEST_F(MissingSync, IsOnTheLaunchThatComesWhileAMemsetIsUnfinished) {
  p.launch();
  p.memset(data);
  const Step launch = p.launch({.stream = compute, .arguments = {reads(data)}});
  EXPECT_EQ(found(p, kMissing), likely_at(launch));
}

TEST_F(MissingSync, IsOnTheMemsetThatComesWhileAKernelRuns) {
  p.launch({.stream = compute, .arguments = {reads(data)}});
  const Step memset = p.memset(data);
  EXPECT_EQ(found(p, kMissing), likely_at(memset));
}

TEST_F(MissingSync, IsSilentForMemoryThatWasFilledLongBefore) {
  const Location other = p.allocate();
  p.copy({other, kPageable});
  p.memset(data);
  p.work(50ms);
  p.launch({.stream = compute, .arguments = {writes(data), writes(other)}});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, HoldsForTwoUploadsFromOnePageableBufferWhichMayHaveBeenRefilled) {
  p.copy_async({data, kPageable, transfer});
  const Step second = p.copy_async({data, kPageable, compute});
  EXPECT_EQ(found(p, kMissing), certain_at(second));
}

TEST_F(MissingSync, IsSilentForTwoCopiesOfTheSameBytesToOnePlace) {
  p.copy_async({data, host, transfer, kHalf});
  p.copy_async({data + kPage, host + kPage, compute, kHalf});
  EXPECT_EQ(found(p, kMissing), kNothing);
  const Step shifted = p.copy_async({data, host + kPage, p.stream(), kHalf});
  EXPECT_EQ(found(p, kMissing), certain_at(shifted));
}

TEST_F(MissingSync, IsSilentForStridedCopiesWhichMayInterleave) {
  p[p.copy_async({data, host, transfer})].set(CallFlag::strided);
  p[p.copy_async({data + 64, host, compute})].set(CallFlag::strided);
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, IsSilentWhenAnEventOrdersTheTwo) {
  const EventId done = p.event();
  p.launch({.stream = compute, .arguments = {writes(data)}});
  p.record(done, compute);
  p.await(done, transfer);
  p.copy_async({host, data, transfer});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, HoldsWhenTheEventIsRecordedTooSoon) {
  const EventId done = p.event();
  p.record(done, compute);
  p.launch({.stream = compute, .arguments = {writes(data)}});
  p.await(done, transfer);
  const Step copy = p.copy_async({host, data, transfer});
  EXPECT_EQ(found(p, kMissing), likely_at(copy));
}

TEST_F(MissingSync, IsSilentWhenTheLegacyStreamOrdersTheTwo) {
  p.launch({.stream = p.stream(StreamKind::blocking), .arguments = {writes(data)}});
  p.copy({kPageable, data});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, IsSilentAfterAnotherThreadsWait) {
  p.launch({.stream = compute, .arguments = {writes(data)}});
  p.on(p.thread(), [&] { p.wait_for(compute); });
  p.copy_async({host, data, transfer});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, IsSilentWhereKernelsAreToldTheirSliceByAnOffset) {
  for (const std::uint64_t slice : {0, 1}) {
    const StreamId stream = slice == 0 ? compute : transfer;
    p.copy_async({data + slice * 4096, host + slice * 4096, stream, 4096});
    p.launch({.stream = stream, .arguments = {writes(data)}});
    p.copy_async({host + slice * 4096, data + slice * 4096, stream, 4096});
  }
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, AnAbortFlagSentToARunningKernelIsNoFault) {
  const Location flag = p.allocate(Memory::device, 4);
  p.launch({.stream = compute, .arguments = {writes(flag)}});
  p.copy_async({flag, host, transfer, 4});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST_F(MissingSync, IsSilentWhenOrderComesFromOutside) {
  p.launch({.stream = compute, .arguments = {writes(data)}});
  p.other(CallKind::external_order);
  p.copy_async({host, data, transfer});
  EXPECT_EQ(found(p, kMissing), kNothing);
}

TEST(MissingSyncWithoutGpuTimes, IsOneFindingForALoop) {
  Program p({.gpu_times = false});
  const StreamId stream = p.stream();
  const Location data = p.allocate();
  for (int round = 0; round < 3; ++round) {
    p.launch({.stream = stream, .arguments = {writes(data)}});
    p.copy({kPageable, data});
  }
  EXPECT_EQ(only(p, kMissing).count, 3U);
  EXPECT_FALSE(only(p, kMissing).cost);
}

}  // namespace
}  // namespace kerntime::test
