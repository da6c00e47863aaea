// What samples of the host, and the driver's page faults, do to the lines and the findings.
#include <gtest/gtest.h>

#include <algorithm>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr Line kSlow = 1001, kOther = 1002;

// 20 rounds of a kernel of 1 ms and 100 ms on the host. Each gap has a sample on each of `lines`, where 0 is unread.
Results with_samples(const std::vector<Line>& lines, Time stands_for) {
  Program p;
  for (int round = 0; round < 20; ++round) {
    p.launch({}, 7);
    p.work(100ms);
  }
  p.launch({}, 7);
  Trace trace = p.trace();
  std::map<Line, SampledStackId> stacks = {{0, {}}};
  Frame frame = *std::ranges::find(trace.frames, 7U, &Frame::line);
  for (const Line line : lines) {
    frame.line = line;
    if (!stacks.contains(line)) stacks[line] = trace.sampled_stacks.add({frame});
  }
  for (const Activity& kernel : std::span<const Activity>(trace.activities).first(20)) {
    Time time = kernel.end;
    for (const Line line : lines) trace.samples.add({ThreadId(0), stacks[line], time += 1ms, stands_for});
  }
  return results_of({trace});
}

double share_of_idle(const Results& results, Line line) {
  const auto found = std::ranges::find(results.lines, line, [](const LineTime& each) { return each.frame.line; });
  return found != results.lines.end() ? 1.0 * found->idle / (20 * 99ms) : 0;
}

Line starved_at(const Results& results) { return results.findings.at(0).place.stack.at(0).line; }

TEST(HostSamples, ShareOutTheIdleTimeByTheirWeights) {
  const Results results = with_samples({kSlow, kSlow, kSlow, kOther}, 20ms);
  EXPECT_NEAR(share_of_idle(results, kSlow), 0.75, 0.001);
  EXPECT_NEAR(share_of_idle(results, kOther), 0.25, 0.001);
  EXPECT_EQ(starved_at(results), kSlow);
}

TEST(HostSamples, ThatStandForLittleAreNotTakenForAll) {
  const Results results = with_samples({kSlow}, 9900us);
  EXPECT_NEAR(share_of_idle(results, kSlow), 0.1, 0.001);
  EXPECT_EQ(starved_at(results), 7U);
}

TEST(HostSamples, ThatCouldNotBeReadCountAgainstTheOthers) {
  const Results results = with_samples({kSlow, 0, 0, 0, 0}, 20ms);
  EXPECT_NEAR(share_of_idle(results, 7), 0.8, 0.001);
  EXPECT_EQ(starved_at(results), 7U);
}

TEST(HostSamples, ThatAreSpreadWidelyNameNoLine) {
  EXPECT_EQ(starved_at(with_samples({1001, 1002, 1003, 1004, 1005}, 20ms)), 7U);
}

// Two kernels run side by side, and there are faults nearly throughout.
Results with_faults(bool is_argument_seen) {
  Program p;
  const Location memory = p.allocate(Memory::managed);
  p.launch({.stream = p.stream(), .takes = 10ms}, 1);
  p.launch({.stream = p.stream(), .takes = 10ms, .arguments = std::vector(is_argument_seen ? 1 : 0, reads(memory))}, 2);
  p.wait();
  Trace trace = p.trace();
  const Time start = trace.activities.back().start;
  trace.migrations.add({MigrationKind::faults, start, start + 9ms, 1});
  return results_of({trace});
}

TEST(ManagedPageFaults, GoToTheKernelWithManagedMemoryAndAreOtherwiseOnlyLikely) {
  for (const bool is_seen : {true, false}) {
    const Results results = with_faults(is_seen);
    ASSERT_EQ(results.findings.size(), 1U);
    EXPECT_EQ(results.findings[0].place.stack.at(0).line, is_seen ? 2U : 1U);
    EXPECT_EQ(results.findings[0].certain, is_seen);
    EXPECT_EQ(results.findings[0].cost, 9ms);
  }
}

}  // namespace
}  // namespace kerntime::test
