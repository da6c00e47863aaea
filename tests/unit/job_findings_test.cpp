#include <gtest/gtest.h>

#include "analysis/jobs/ranks.hpp"
#include "base/names.hpp"
#include "program.hpp"
#include "report/terminal.hpp"

namespace kerntime::test {
namespace {

Trace as_rank(const Program& program, std::optional<std::int32_t> rank) {
  Trace trace = program.trace();
  trace.rank = rank;
  return trace;
}

Trace wrong_timer(std::optional<std::int32_t> rank, Time kernel) {
  Program p;
  p.read_clock("auto start = now();");
  p.launch({.takes = kernel});
  p.read_clock("report(now() - start);");
  return as_rank(p, rank);
}

Time cost_of(std::vector<Trace> processes) { return results_of(std::move(processes)).findings.at(0).cost.value(); }

TEST(JobFindings, CostWhatTheyCostTheWorstRankAndHaveItsWords) {
  const Results alone = results_of({wrong_timer(1, 9ms)});
  const Results results = results_of({wrong_timer(0, 1ms), wrong_timer(1, 9ms), wrong_timer(2, 2ms)});
  ASSERT_EQ(results.findings.size(), 1U);
  EXPECT_EQ(results.findings[0].processes, (std::vector<std::size_t>{0, 1, 2}));
  EXPECT_EQ(results.findings[0].process, 1U);
  EXPECT_EQ(results.findings[0].cost, alone.findings.at(0).cost);
  EXPECT_EQ(wording_of(results.findings[0]).detail, wording_of(alone.findings.at(0)).detail);
}

TEST(JobFindings, AddUpWithinARankAndOutsideAJob) {
  const Time one = cost_of({wrong_timer({}, 1ms)});
  EXPECT_EQ(cost_of({wrong_timer(0, 1ms), wrong_timer(0, 1ms), wrong_timer(1, 1ms)}), one * 2);
  EXPECT_EQ(cost_of({wrong_timer({}, 1ms), wrong_timer({}, 1ms)}), one * 2);
}

TEST(JobFindings, DoNotAddUpOverProcessesThatUseMpiWithNoRankKnown) {
  Trace trace = wrong_timer({}, 1ms);
  trace.modules.add({.path = trace.texts.add({"libmpi"})});
  EXPECT_EQ(cost_of({trace, trace}), cost_of({trace}));
}

Trace wait_between_launches(std::int32_t rank, bool timed) {
  Program p;
  if (timed) p.read_clock("auto start = now();");
  p.launch();
  p.wait();
  if (timed) p.read_clock("report(now() - start);");
  p.launch();
  p.wait();
  return as_rank(p, rank);
}

TEST(JobFindings, GainsOfRanksDoNotAddUp) {
  const Results alone = results_of({wait_between_launches(0, false)});
  const Results results = results_of({wait_between_launches(0, false), wait_between_launches(1, false)});
  ASSERT_GT(alone.predicted_gain, Time(0));
  EXPECT_EQ(results.predicted_gain, alone.predicted_gain);
  EXPECT_EQ(results.findings.at(0).predicted_gain, alone.predicted_gain);
}

TEST(JobFindings, AWaitThatOneRankNeedsStaysOnAll) {
  const Results results = results_of({wait_between_launches(0, true), wait_between_launches(1, false)});
  EXPECT_TRUE(results.findings.empty());
  EXPECT_FALSE(results.predicted_gain);
  EXPECT_EQ(results.waits.at(2).verdict, WaitVerdict::sometimes);
  EXPECT_TRUE(contains(explanation_of(results.waits.at(2)), "rank 0"));
}

TEST(JobFindings, AListHasTheSlowestRankOnceAndKeepsVerdictsApart) {
  const std::string text = to_text(results_of({wrong_timer(0, 1ms), wrong_timer(1, 9ms)}), false);
  const std::string kernels = text.substr(text.find("Kernels"), text.find("GPU time") - text.find("Kernels"));
  EXPECT_TRUE(contains(kernels, "ranks 0-1: scale") && contains(kernels, "9.0 ms") && !contains(kernels, "1.0 ms"))
      << kernels;
  const std::string waits =
      to_text(results_of({wait_between_launches(0, true), wait_between_launches(1, false)}), false);
  for (const char* who : {"rank 0", "rank 1", "ranks 0-1"}) {
    EXPECT_TRUE(contains(waits, std::string(who) + ": cudaDeviceSynchronize")) << waits;
  }
}

void free_in_a_loop(Program& p) {
  for (int round = 0; round < 4; ++round) {
    const Location scratch = p.allocate();
    p.launch();
    p.free(scratch);
  }
}

TEST(OtherProcesses, MayRelyOnAHiddenWait) {
  for (const std::string_view sign : {"none", "mpi", "ipc"}) {
    Program p;
    if (sign == "mpi") p.load_library("/usr/lib/libmpich.so.12");
    if (sign == "ipc") p.other(CallKind::share);
    free_in_a_loop(p);
    EXPECT_EQ(only(p, "hidden-sync").certain, sign == "none") << sign;
  }
}

TEST(OtherProcesses, AreNotImpliedByWhatPyTorchLoads) {
  for (const char* library : {"libnccl.so.2", "libnvshmem_host.so.3", "libmpi.so.40", "libucp.so.0"}) {
    Program p;
    p.load_library("/venv/site-packages/torch/lib/libtorch_cuda.so");
    p.load_library(library);
    free_in_a_loop(p);
    EXPECT_TRUE(results_of({p.trace()}).findings.at(0).certain) << library;
    EXPECT_FALSE(results_of({p.trace(), p.trace()}).findings.at(0).certain) << library;
  }
}

TEST(OtherProcesses, DoNotExcuseAWrongTimer) { EXPECT_TRUE(results_of({wrong_timer(3, 1ms)}).findings.at(0).certain); }

TEST(Ranks, AreNamedInRunsOfWhichALongListIsCut) {
  EXPECT_EQ(ranks_in_words({3}), "rank 3");
  EXPECT_EQ(ranks_in_words({0, 1, 2, 7}), "ranks 0-2, 7");
  EXPECT_EQ(ranks_in_words({0, 2, 4, 6, 8, 10, 12, 14, 16, 17}), "ranks 0, 2, 4, 6, 8, 10, 12, 14 and 2 more");
}

TEST(Ranks, AGapIsMissingEvenIfTheSizeIsUnknown) {
  constexpr std::int32_t kHighest = std::numeric_limits<std::int32_t>::max();
  const Job job = results_of({wrong_timer(1, 1ms), wrong_timer(kHighest, 1ms)}).job;
  EXPECT_EQ(job.missing, (decltype(job.missing){{0, 0}, {2, kHighest - 1}}));
  EXPECT_FALSE(job.size);
}

}  // namespace
}  // namespace kerntime::test
