// The floor under warnings on lost time. Many of these have the shape of a well-known public program.
#include "analysis/fixes/stakes.hpp"

#include <gtest/gtest.h>

#include "analysis/analyse.hpp"
#include "base/names.hpp"
#include "program.hpp"
#include "report/terminal.hpp"

namespace kerntime::test {
namespace {

// The findings on lost time, as "redundant-sync warning, hidden-sync note".
std::string losses_in(const Results& results) {
  std::string text;
  for (const Finding& finding : results.findings) {
    if (finding.stake)
      text += (text.empty() ? "" : ", ") + std::string(finding.rule->name) + " " + name_of(finding.severity);
  }
  return text;
}

constexpr std::string_view kWaitWarns = "redundant-sync warning", kWaitIsNote = "redundant-sync note";

void download(Program& p, Location from) { p.copy({kPageable, from}); }

// Each round loses `host` to its wait.
void waiting_loop(Program& p, int rounds, Time kernel, Time host) {
  for (int round = 0; round < rounds; ++round) {
    p.launch({.takes = kernel});
    p.wait();
    p.work(host);
  }
  p.launch({.takes = kernel});
  download(p, p.allocate());
}

TEST(Floor, IsTwoPercentOfTheSteadyState) {
  for (const auto& [host, expected] : {std::pair(150us, kWaitIsNote), {250us, kWaitWarns}}) {
    Program p;
    waiting_loop(p, 100, 10ms, host);
    EXPECT_EQ(losses_in(p.results()), expected);
  }
}

TEST(Floor, OrOfATimerThatHoldsTheLoss) {
  for (const bool timed : {false, true}) {
    Program p;
    p.launch({.takes = 10s});
    download(p, p.allocate());
    if (timed) p.read_clock("auto start = now();");
    waiting_loop(p, 100, 1ms, 200us);
    if (timed) p.read_clock("report(now() - start);");
    EXPECT_EQ(losses_in(p.results()), timed ? kWaitWarns : kWaitIsNote);
    EXPECT_EQ(only(p, "redundant-sync").stake->of_timer, timed);
  }
}

TEST(Floor, AShortTimerBesideTheLossDoesNotHoldIt) {
  Program p;
  waiting_loop(p, 100, 10ms, 50us);
  p.read_clock("auto start = now();");
  p.launch();
  download(p, p.allocate());
  p.read_clock("report(now() - start);");
  EXPECT_EQ(losses_in(p.results()), kWaitIsNote);
}

TEST(Floor, SetUpDoesNotHideALoopsLoss) {
  Program p;
  download(p, p.allocate());
  p.work(60s);
  waiting_loop(p, 100, 1ms, 500us);
  EXPECT_EQ(losses_in(p.results()), kWaitWarns);
}

TEST(Floor, AWaitBeforeALongCheckOnTheHostIsWeighedAgainstTheWholeRun) {
  Program p;
  waiting_loop(p, 1, 1ms, 1s);
  EXPECT_EQ(losses_in(p.results()), kWaitIsNote);
}

TEST(Floor, ALossThatHappensOnceOutsideATimerMustBeMoreThanAHiccup) {
  for (const auto& [host, expected] : {std::pair(300us, kWaitIsNote), {2000us, kWaitWarns}}) {
    Program p;
    const Location data = p.allocate();
    p.launch({.takes = 3ms});
    p.wait();
    p.work(host);
    download(p, data);
    EXPECT_EQ(losses_in(p.results()), expected);
  }
}

TEST(Floor, AFewMicrosecondsAreANoteHoweverShortTheTimer) {
  Program p;
  p.read_clock("auto start = now();");
  waiting_loop(p, 1, 100us, 40us);
  p.read_clock("report(now() - start);");
  EXPECT_GT(share_of(*only(p, "redundant-sync").stake), 0.02);
  EXPECT_EQ(losses_in(p.results()), kWaitIsNote);
}

TEST(Floor, TheTextbookCheckBeforeADownloadIsANoteAndStillNotNeeded) {
  Program p;
  const Location data = p.allocate();
  p.launch();
  const Step wait = p.wait();
  download(p, data);
  EXPECT_EQ(losses_in(p.results()), kWaitIsNote);
  EXPECT_EQ(verdict_on(p, wait), "redundant");
}

TEST(Floor, AWaitInAShortWarmUpLoopIsANote) {
  Program p;
  waiting_loop(p, 100, 1ms, 10us);
  p.read_clock("auto start = now();");
  for (int round = 0; round < 1000; ++round) p.launch();
  p.wait();
  p.read_clock("report(now() - start);");
  EXPECT_EQ(losses_in(p.results()), kWaitIsNote);
}

TEST(Floor, WaitingForTheFirstEventOfATimerTooIsANote) {
  Program p;
  const EventId start = p.event();
  const EventId stop = p.event();
  for (int round = 0; round < 2000; ++round) {
    p.record(start);
    p.launch({.takes = 100us});
    p.record(stop);
    p.wait_for(start);
    p.wait_for(stop);
    p.elapsed(start, stop);
  }
  EXPECT_EQ(losses_in(p.results()), kWaitIsNote);
}

TEST(Floor, BothWaitsOfATimedLoopOfTwoShortKernelsAreWarnings) {
  Program p;
  Step first;
  Step second;
  p.read_clock("auto start = now();");
  for (int round = 0; round < 1000; ++round) {
    p.launch({.takes = 10us});
    first = p.wait();
    p.launch({.takes = 10us});
    second = p.wait();
  }
  p.read_clock("report(now() - start);");
  const Results results = p.results();
  ASSERT_EQ(losses_in(results), "redundant-sync warning, redundant-sync warning");
  for (const Finding& finding : results.findings) {
    const bool is_first = finding.place.stack.at(0).line == first.line;
    EXPECT_TRUE(is_first || finding.place.stack.at(0).line == second.line);
    EXPECT_TRUE(wording_of(finding).fix.starts_with(is_first ? "remove it" : "move it after the loop"));
    EXPECT_EQ(finding.edit.skipped_waits.size(), is_first ? 1000U : 999U);
  }
}

TEST(TwoKernelLoop, KeepsItsSecondWaitIfAnyEarlierRunIsNeeded) {
  Program p;
  Step first;
  Step second;
  const StreamId other = p.stream();
  p.read_clock("auto start = now();");
  for (int round = 0; round < 10; ++round) {
    p.launch({.stream = round == 5 ? other : StreamId()});
    first = p.wait();
    p.launch();
    second = p.wait();
  }
  p.read_clock("report(now() - start);");
  EXPECT_EQ(verdict_on(p, first), "sometimes");
  EXPECT_EQ(verdict_on(p, second), "sometimes");
  EXPECT_EQ(found(p, "redundant-sync"), kNothing);
}

// The next wait follows at once, so all that there is to gain is the pinned copy's speed.
TEST(Floor, ALargePageableUploadThatBlocksInATimedLoopIsAWarning) {
  for (const auto& [bytes, expected] :
       {std::pair(kMebibyte, "hidden-sync note"), {4 * kMebibyte, "hidden-sync warning"}}) {
    Program p;
    const StreamId stream = p.stream();
    const Location data = p.allocate(Memory::device, bytes);
    const EventId start = p.event();
    const EventId stop = p.event();
    p.record(start, stream);
    for (int round = 0; round < 20; ++round) {
      p.copy_async({data, kPageable, stream, bytes});
      p[p.copy_async({data, kPageable, stream, bytes})].exit += 150us;
      p.work(150us);
      p.launch({.stream = stream, .takes = 10us});
      p.copy_async({kPageable, data, stream, bytes});
      p.wait_for(stream);
    }
    p.record(stop, stream);
    p.wait_for(stop);
    p.elapsed(start, stop);
    EXPECT_TRUE(contains(losses_in(p.results()), expected)) << losses_in(p.results());
  }
}

TEST(Floor, TwoWaitsInARowDoNotExcuseEachOther) {
  Program p;
  for (int round = 0; round < 100; ++round) {
    p.launch();
    p.wait_for(p.legacy());
    p.wait();
    p.work(500us);
  }
  p.launch();
  download(p, p.allocate());
  const Results results = p.results();
  EXPECT_EQ(losses_in(results), "redundant-sync warning, redundant-sync warning");
  const std::string text = to_text(results, false);
  EXPECT_TRUE(contains(text, "By itself")) << text;
  EXPECT_FALSE(contains(text, "Predicted gain")) << text;
}

TEST(Floor, WithNoPredictionTheTimeLostDecides) {
  for (const auto& [host, expected] : {std::pair(5us, kWaitIsNote), {500us, kWaitWarns}}) {
    Program without_times({.gpu_times = false});
    waiting_loop(without_times, 100, 1ms, host);
    EXPECT_EQ(losses_in(without_times.results()), expected);
    Program threads;
    threads.join(threads.spawn([&] { threads.launch(); }));
    waiting_loop(threads, 100, 1ms, host);
    EXPECT_FALSE(only(threads, "redundant-sync").predicted_gain);
    EXPECT_EQ(losses_in(threads.results()), expected);
  }
}

TEST(Floor, AWarningInAnyProcessIsOneForAll) {
  Program costly;
  waiting_loop(costly, 100, 100ms, 1ms);
  Program short_run;
  waiting_loop(short_run, 10, 1ms, 500us);
  EXPECT_EQ(losses_in(costly.results()), kWaitIsNote);
  EXPECT_EQ(losses_in(results_of({costly.trace(), short_run.trace()})), kWaitWarns);
  EXPECT_EQ(losses_in(results_of({short_run.trace(), costly.trace()})), kWaitWarns);
}

TEST(Floor, AClearMeasurementOverrulesThePrediction) {
  const auto after_trial = [](Time host, Estimate measured) {
    Program p;
    waiting_loop(p, 100, 1ms, host);
    Results results = p.results();
    results.trial = Trial{.before = 100ms};
    results.findings.at(0).measured_gain = measured;
    heed_trial(results);
    return losses_in(results);
  };
  EXPECT_EQ(after_trial(0us, {10ms, 9ms, 11ms}), kWaitWarns);
  EXPECT_EQ(after_trial(0us, {10ms, 1ms, 19ms}), kWaitIsNote);
  EXPECT_EQ(after_trial(100us, {0ms, -1ms, 1ms}), kWaitIsNote);
  EXPECT_EQ(after_trial(100us, {0ms, -9ms, 9ms}), kWaitWarns);
  EXPECT_EQ(after_trial(100us, {-1ms, -10ms, 8ms}), kWaitIsNote);  // a slow-down is never advised
}

TEST(Floor, TheTextFoldsAllSmallFindingsIntoOneNote) {
  Program p;
  for (Line line = 1; line <= 50; ++line) {
    p.launch();
    p.wait(line);
  }
  download(p, p.allocate());
  const std::string text = to_text(p.results(), false);
  EXPECT_TRUE(contains(text, "\n\nnote: too little to gain") && !contains(text, "warning")) << text;
  EXPECT_TRUE(contains(text, "47 more") && contains(text, "50 notes")) << text;
  EXPECT_FALSE(contains(text, "fix:")) << text;
}

TEST(OneLoss, AGpuThatIdlesOnlyBecauseOfAWaitIsNotAlsoStarved) {
  for (const auto& [host, expected] :
       {std::pair(8ms, kWaitWarns), {30ms, "gpu-starved warning, redundant-sync warning"}}) {
    Program p;
    waiting_loop(p, 100, 10ms, host);
    EXPECT_EQ(losses_in(p.results()), expected);
  }
}

TEST(OneLoss, ComesBackUnderAnotherRuleIfATrialOverrulesTheWarning) {
  const auto after_trial = [](Time gain, std::optional<Difference> difference) {
    Program p;
    waiting_loop(p, 100, 10ms, 8ms);
    Results results = p.results();
    results.trial = Trial{.before = 2s};
    results.findings.at(0).measured_gain = Estimate{gain, gain, gain};
    results.findings.at(0).withdrawn_because = std::move(difference);
    heed_trial(results);
    return losses_in(results);
  };
  EXPECT_EQ(after_trial(800ms, {}), kWaitWarns);
  EXPECT_EQ(after_trial(800ms, Difference()), "gpu-starved warning");
  EXPECT_EQ(after_trial(1ms, {}), "gpu-starved warning, redundant-sync note");
}

TEST(OneLoss, DoesNotComeBackUnderAnotherRuleOnceSuppressed) {
  Program p;
  waiting_loop(p, 100, 10ms, 8ms);
  const Recording recording{.processes = {p.trace()}};
  const Results results = analyse({&recording, 1}, parse_suppressions("redundant-sync *", "accepted"));
  EXPECT_EQ(losses_in(results), "");
  EXPECT_EQ(results.suppressed.size(), 1U);
}

TEST(LastWait, DoesNotGainTheGpusWholeTime) {
  Program p;
  const Location sum = p.allocate();
  for (int round = 0; round < 40; ++round) {
    p.launch({.takes = 2500us});
    p.copy_async({kPageable, sum, {}, 4});
  }
  p.work(300ms);  // the interpreter's exit
  p.other(CallKind::other);
  EXPECT_LT(only(p, "hidden-sync").predicted_gain.value_or(1s), 2ms);
}

}  // namespace
}  // namespace kerntime::test
