#include <gmock/gmock.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

Step between_reads(Program& p, const Program::Body& body) {
  p.read_clock("auto start = steady_clock::now();");
  body();
  const Step stop = p.read_clock("auto stop = steady_clock::now();");
  p.code("report(stop - start);");
  return stop;
}

void expect_no_finding_on_timers(const Results& results) {
  for (const Finding& finding : results.findings)
    EXPECT_THAT(std::string(finding.rule->name), testing::Not(testing::ContainsRegex("^(timer|events)-")));
}

void expect_one_unjudged_timer(const Program& p, const char* reason) {
  const Results results = p.results();
  expect_no_finding_on_timers(results);
  ASSERT_EQ(results.timers.size(), 1U);
  EXPECT_EQ(results.timers.front().verdict, TimerVerdict::unjudged);
  EXPECT_THAT(explanation_of(results.timers.front()), testing::HasSubstr(reason));
}

TEST(UnjudgedTimers, AClockTimerWhoseWaitReportsACrash) {
  for (const Result fault : std::initializer_list<Result>{700, 710, 714, 715, 716, 717, 718, 719}) {
    Program p;
    between_reads(p, [&] {
      p.launch();
      p[p.wait()].result = fault;
    });
    expect_one_unjudged_timer(p, "A kernel crashed");
  }
}

TEST(UnjudgedTimers, AClockTimerWhoseLaunchReportsACrash) {
  Program p;
  between_reads(p, [&] {
    p.launch();
    p.launch({.result = 700});
  });
  expect_one_unjudged_timer(p, "A kernel crashed");
}

TEST(UnjudgedTimers, ACrashDoesNotHideTheMistakeOfEarlierRuns) {
  Program p;
  Step stop;
  for (const Result result : {kSuccess, Result{700}}) stop = between_reads(p, [&] { p.launch({.result = result}); });
  EXPECT_EQ(found(p, "timer-misses-gpu-work"), certain_at(stop));
  EXPECT_EQ(p.results().timers.at(0).verdict, TimerVerdict::wrong);
}

TEST(UnjudgedTimers, EventsThatAreReadAfterACrash) {
  Program p;
  const EventId start = p.event();
  const EventId stop = p.event();
  p.record(start);
  p.launch();
  p.record(stop);
  p[p.wait_for(stop)].result = 700;
  p[p.elapsed(start, stop)].result = 700;
  expect_one_unjudged_timer(p, "A kernel crashed");
}

TEST(UnjudgedTimers, AnEventThatACrashKeptFromBeingRecordedMakesNoRun) {
  for (const std::size_t good_runs : {0U, 1U}) {
    Program p;
    const EventId start = p.event();
    const EventId stop = p.event();
    for (std::size_t run = 0; run <= good_runs; ++run) {
      p.record(start);
      p.launch();
      for (const Step step : {p.record(stop), p.wait(), p.elapsed(start, stop)})
        p[step].result = run < good_runs ? kSuccess : Result{719};
    }
    expect_no_finding_on_timers(p.results());
    EXPECT_EQ(p.results().timers.size(), good_runs);
  }
}

// Waits for a stream whose kernel takes 1 ms, beside a kernel in another stream.
Step wait_for_one_of_two(Program& p, CallKind between, Time other_takes) {
  const StreamId waited = p.stream();
  const StreamId other = p.stream();
  return between_reads(p, [&] {
    p.launch({other, other_takes});
    p.other(between);
    p.launch({waited, 1ms});
    p.wait_for(waited);
  });
}

TEST(UnjudgedTimers, WorkThatEndedBeforeAWaitWhereOrderCannotBeFollowed) {
  for (const CallKind kind : {CallKind::external_order, CallKind::opaque}) {
    Program p;
    wait_for_one_of_two(p, kind, 500us);
    expect_one_unjudged_timer(p, "cannot follow the order");
  }
}

TEST(UnjudgedTimers, WorkThatEndedDuringAnOpaqueCall) {
  Program p;
  between_reads(p, [&] {
    p.launch({.takes = 1ms});
    p.other(CallKind::opaque, 1ms);
  });
  expect_one_unjudged_timer(p, "which CUDA does not promise");
}

TEST(UnjudgedTimers, WorkThatOutlastedTheWaitOrWhoseOrderIsKnownIsStillMissed) {
  for (const auto& [kind, takes] :
       {std::pair(CallKind::external_order, 2000us), {CallKind::opaque, 2000us}, {CallKind::other, 500us}}) {
    Program p;
    const Step stop = wait_for_one_of_two(p, kind, takes);
    EXPECT_THAT(found(p, "timer-misses-gpu-work"), testing::AnyOf(certain_at(stop), likely_at(stop)));
  }
}

}  // namespace
}  // namespace kerntime::test
