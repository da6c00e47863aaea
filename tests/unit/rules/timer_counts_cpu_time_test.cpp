#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

// A clock of CPU time round a kernel of 100 ms, and what its second read gives.
Results by_cpu_time(const Reading& second, bool waits = true, Observed observed = {}) {
  Program p(observed);
  p.read_clock("auto start = clock();", CLOCK_PROCESS_CPUTIME_ID);
  p.launch({.takes = 100ms});
  if (waits) p.wait();
  p.read_clock("report(clock() - start);", CLOCK_PROCESS_CPUTIME_ID);
  Trace trace = p.trace();
  trace.readings.front().value = {};
  trace.readings.back() = second;
  trace.readings.back().clock = CLOCK_PROCESS_CPUTIME_ID;
  return results_of({trace});
}

TEST(TimerCountsCpuTime, HoldsWhenTheThreadSleptAndCostsWhatWasLeftOut) {
  for (const bool gpu_times : {true, false}) {
    const Results results = by_cpu_time({.value = 1ms, .sleeps = 1}, true, {.gpu_times = gpu_times});
    ASSERT_EQ(results.findings.size(), 1U);
    EXPECT_EQ(results.findings[0].rule->name, "timer-counts-cpu-time");
    EXPECT_EQ(results.findings[0].severity, Severity::error);
    EXPECT_GE(results.findings[0].cost, 99ms);
    EXPECT_LT(results.findings[0].cost, 100ms);
    EXPECT_GE(results.findings[0].would_read, 100ms);
  }
}

TEST(TimerCountsCpuTime, IsSilentWhenTheWaitSpins) {
  const Results results = by_cpu_time({.value = 99ms, .sleeps = 1});
  EXPECT_TRUE(results.findings.empty());
  EXPECT_EQ(results.timers.at(0).verdict, TimerVerdict::right);
}

TEST(TimerCountsCpuTime, LeavesATimerUnjudgedOnABusyHostOrAmongBusyThreads) {
  for (const Reading& second : {Reading{.value = 40ms, .sleeps = 1, .preemptions = 9}, Reading{.value = 400ms}}) {
    const Results results = by_cpu_time(second);
    EXPECT_TRUE(results.findings.empty());
    EXPECT_EQ(results.timers.at(0).verdict, TimerVerdict::unjudged);
  }
}

TEST(TimerCountsCpuTime, GivesWayToAMissingWait) {
  const Results results = by_cpu_time({.value = 1us, .sleeps = 1}, false);
  ASSERT_EQ(results.findings.size(), 1U);
  EXPECT_EQ(results.findings[0].rule->name, "timer-misses-gpu-work");
}

}  // namespace
}  // namespace kerntime::test
