#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

// The lines on which the program's timers are written.
std::string timers_of(const Program& p) {
  std::string text;
  for (const TimerSummary& timer : p.results().timers) {
    text += std::to_string(timer.start.stack.at(timer.start.key_frame).line) + "-" +
            std::to_string(timer.stop.stack.at(timer.stop.key_frame).line) + " ";
  }
  return text;
}

std::string timer(Step start, Step stop) { return std::to_string(start.line) + "-" + std::to_string(stop.line) + " "; }

constexpr std::string_view kMisses = "timer-misses-gpu-work";

TEST(ReadPairing, TheGapBetweenTwoTimersIsNoTimerWithOrWithoutLines) {
  for (const bool lines : {true, false}) {
    Program p({.lines = lines});
    p.read_clock("auto t0 = now();");
    p.launch();
    p.wait();
    p.read_clock("auto t1 = now();");
    p.launch({.takes = 1us});
    p.read_clock("auto t2 = now();");
    p.work(1ms);
    p.read_clock("auto t3 = now();");
    p.code("report(t1 - t0, t3 - t2);");
    EXPECT_EQ(p.results().timers.size(), 2U);
    EXPECT_EQ(found(p, kMisses), kNothing);
  }
}

TEST(ReadPairing, SubtractionsShowNestedTimers) {
  Program p;
  const Step a = p.read_clock("auto a = now();");
  const Step b = p.read_clock("auto b = now();");
  const Step c = p.read_clock("auto c = now();");
  const Step d = p.read_clock("auto d = now();");
  p.code("report(c - b); report(d - a);");
  EXPECT_EQ(timers_of(p), timer(a, d) + timer(b, c));
}

TEST(ReadPairing, OneReadMayStopATimerAndStartTheNext) {
  Program p;
  const Step a = p.read_clock("clock_gettime(CLOCK_MONOTONIC, &a);");
  const Step b = p.read_clock("clock_gettime(CLOCK_MONOTONIC, &b);");
  const Step c = p.read_clock("clock_gettime(CLOCK_MONOTONIC, &c);");
  p.code("report(b.tv_nsec - a.tv_nsec, seconds_between(&b, &c));");
  EXPECT_EQ(timers_of(p), timer(a, b) + timer(b, c));
}

TEST(ReadPairing, AReusedVariableMeansItsLatestRead) {
  Program p;
  const Step a = p.read_clock("auto start = now();");
  const Step b = p.read_clock("auto stop = now();");
  p.code("report(stop - start);");
  p.launch();
  const Step c = p.read_clock("start = now();");
  const Step d = p.read_clock("stop = now();");
  p.code("report(stop - start);");
  EXPECT_EQ(timers_of(p), timer(a, b) + timer(c, d));
}

TEST(ReadPairing, LapsFollowOneAnother) {
  Program p;
  const auto start = [&] { p.read_clock("last_ = now();"); };
  const auto lap = [&] {
    p.read_clock("auto t = now();");
    p.code("report(t - last_); last_ = t;");
  };
  const Step a = p.call("Watch::Watch()", "Watch watch;", start);
  const Step b = p.call("Watch::lap()", "watch.lap();", lap);
  const Step c = p.call("Watch::lap()", "watch.lap();", lap);
  EXPECT_EQ(timers_of(p), timer(a, b) + timer(b, c));
}

TEST(ReadPairing, ScopeGuardsNest) {
  Program p;
  const auto open = [&] { p.read_clock("Scope() : start_(now()) {}"); };
  const auto close = [&] { p.read_clock("~Scope() { report(now() - start_); }"); };
  const Step a = p.call("Scope::Scope()", "Scope outer; {", open);
  const Step b = p.call("Scope::Scope()", "Scope inner;", open);
  const Step c = p.call("Scope::~Scope()", "}", close);
  const Step d = p.call("Scope::~Scope()", "}", close);
  EXPECT_EQ(timers_of(p), timer(a, d) + timer(b, c));
}

TEST(ReadPairing, OverlappingStopwatchesAreToldApartByName) {
  Program p;
  const auto start = [&] { p.read_clock("begin_ = now();"); };
  const auto stop = [&] { p.read_clock("total_ += now() - begin_;"); };
  const Step a = p.call("Watch::start()", "upload.start();", start);
  const Step b = p.call("Watch::start()", "compute.start();", start);
  const Step c = p.call("Watch::stop()", "upload.stop();", stop);
  const Step d = p.call("Watch::stop()", "compute.stop();", stop);
  EXPECT_EQ(timers_of(p), timer(a, c) + timer(b, d));
}

TEST(ReadPairing, TicAndTocAreATimerWithoutLines) {
  Program p({.lines = false});
  p.call("tic()", "", [&] { p.read_clock(""); });
  p.launch();
  p.call("toc()", "", [&] { p.read_clock(""); });
  const Finding finding = only(p, kMisses);
  EXPECT_FALSE(finding.place.has_line());
  EXPECT_TRUE(words_of(finding.place).starts_with("the call to toc in main")) << words_of(finding.place);
}

TEST(ReadPairing, ASeedIsNoStart) {
  for (const bool lines : {true, false}) {
    Program p({.lines = lines});
    p.read_clock("srand(time(nullptr));", CLOCK_REALTIME_COARSE);
    p.memset(p.allocate());
    p.read_clock("auto start = now();");
    p.wait();
    p.read_clock("report(now() - start);");
    EXPECT_EQ(p.results().timers.size(), 1U);
    EXPECT_EQ(found(p, kMisses), kNothing);
  }
}

TEST(ReadPairing, TwoSeedsAreNoTimer) {
  Program p;
  p.read_clock("std::mt19937 first(now().time_since_epoch().count());");
  p.launch();
  p.read_clock("unsigned seed = now().time_since_epoch().count();");
  EXPECT_EQ(timers_of(p), "");
}

TEST(ReadPairing, ALoggersReadsAreNoTimerWithOrWithoutLines) {
  for (const bool lines : {true, false}) {
    Program p({.lines = lines});
    const auto stamp = [&] { p.read_clock("auto when = now();"); };
    p.call("log_line(char const*)", "log_line(\"launching\");", stamp);
    p.launch();
    p.call("log_line(char const*)", "log_line(\"launched\");", stamp);
    EXPECT_EQ(timers_of(p), "");
  }
}

TEST(ReadPairing, ALogOfHowLongSinceTheProgramBeganIsNoTimer) {
  Program p;
  const auto stamp = [&] { p.read_clock("printf(\"[%f] %s\", now() - epoch, message);"); };
  p.read_clock("epoch = now();");
  p.call("log_line(char const*)", "log_line(\"launching\");", stamp);
  p.launch();
  p.call("log_line(char const*)", "log_line(\"launched\");", stamp);
  EXPECT_EQ(found(p, kMisses), kNothing);
}

TEST(ReadPairing, TimeStampsThatAreOnlyPrintedAreNoCertainTimer) {
  Program p;
  p.read_clock("std::cout << system_clock::now() << \" launching\";", CLOCK_REALTIME);
  p.launch();
  const Step second = p.read_clock("std::cout << system_clock::now() << \" launched\";", CLOCK_REALTIME);
  EXPECT_NE(found(p, kMisses), certain_at(second));
}

TEST(ReadPairing, ALibrarysReadsAreNoTimer) {
  Program p;
  p.library("vendor::start()", [&] { p.read_clock(""); });
  p.launch();
  p.library("vendor::stop()", [&] { p.read_clock(""); });
  EXPECT_EQ(timers_of(p), "");
}

TEST(ReadPairing, ALoopThatWatchesTheTimeIsNoTimerWithOrWithoutLines) {
  for (const char* check : {"while (now() - start < 1s) {", "if (now() - start > limit) break;", ""}) {
    Program p({.lines = *check != '\0'});
    p.read_clock("auto start = now();");
    for (int round = 0; round < 5; ++round) {
      p.launch();
      p.read_clock(check);
    }
    EXPECT_EQ(timers_of(p), "") << check;
  }
}

TEST(ReadPairing, ADeadlineCheckedOnceIsNoTimer) {
  Program p;
  p.read_clock("auto deadline = now() + 1s;");
  p.launch();
  p.read_clock("if (now() > deadline) return;");
  EXPECT_EQ(timers_of(p), "");
}

TEST(ReadPairing, ADeadlineInAHelperWithoutLinesDoesNotPairWithTheCallersTimer) {
  Program p({.lines = false});
  p.call("warm_up()", "", [&] {
    p.read_clock("");
    for (int round = 0; round < 5; ++round) {
      p.launch();
      p.read_clock("");
    }
  });
  p.wait();
  p.read_clock("");
  p.launch();
  p.wait();
  p.read_clock("");
  const Results results = p.results();
  ASSERT_EQ(results.timers.size(), 1U);
  EXPECT_EQ(results.timers.front().kernels, 1U);
  EXPECT_EQ(results.timers.front().verdict, TimerVerdict::right);
}

TEST(ReadPairing, ReadsOfTwoClocksOrTwoThreadsAreNoPair) {
  Program p({.lines = false});
  p.read_clock("", CLOCK_REALTIME);
  p.launch();
  p.read_clock("", CLOCK_MONOTONIC);
  p.spawn([&] { p.read_clock("", CLOCK_REALTIME); });
  EXPECT_EQ(timers_of(p), "");
}

}  // namespace
}  // namespace kerntime::test
