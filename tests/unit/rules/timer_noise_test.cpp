// Timers that look wrong and mislead no one, each beside the nearest that does.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kStartUpRule = "timer-includes-startup", kMissRule = "timer-misses-gpu-work";

// Returns the first read.
Step clocked(Program& p, const Program::Body& body) {
  const Step start = p.read_clock("auto start = steady_clock::now();");
  body();
  p.read_clock("report(steady_clock::now() - start);");
  return start;
}

void load_and_run(Program& p, bool loads, const Kernel& kernel = {}) {
  if (loads) p.other(CallKind::load_code, 20ms);
  p.launch(kernel);
  p.wait();
}

TimerSummary first_timer(const Program& p) { return p.results().timers.at(0); }

TEST(StartUpInATimer, IsNoWarningIfTheSameWorkIsTimedAgain) {
  Program p;
  p.call("measure()", "measure();", [&] { clocked(p, [&] { load_and_run(p, true); }); });
  p.call("measure()", "measure();", [&] { clocked(p, [&] { load_and_run(p, false); }); });
  EXPECT_EQ(found(p, kStartUpRule), kNothing);
  EXPECT_EQ(first_timer(p).verdict, TimerVerdict::unjudged);
  EXPECT_THAT(explanation_of(first_timer(p)), HasSubstr("warm-up"));
}

TEST(StartUpInATimer, IsNoWarningInAShortRunBeforeALongOne) {
  for (const int second : {10, 20}) {
    Program p;
    Step start;
    for (const int rounds : {10, second}) {
      const bool is_first = !start.id;
      start = clocked(p, [&] {
        for (int round = 0; round < rounds; ++round) load_and_run(p, is_first && round == 0);
      });
    }
    EXPECT_EQ(found(p, kStartUpRule), second == 20 ? kNothing : certain_at(start));
  }
}

TEST(StartUpInATimer, IsAWarningIfTheNextTimerHasAnotherStreamOrShapeOrCopyOrKernel) {
  for (int change = 0; change < 4; ++change) {
    Program p;
    const Location result = p.allocate();
    const Kernel first{.arguments = {writes(result)}};
    Kernel other = first;
    if (change == 0) other.stream = p.stream();
    if (change == 1) other.blocks = 2048;
    const Program::Body second = [&] {
      if (change == 3) p.launch({.blocks = 1024});
      load_and_run(p, false, other);
      if (change == 2) p.copy({kPageable, result});
    };
    Step start;
    p.call("measure()", "measure();", [&] { start = clocked(p, [&] { load_and_run(p, true, first); }); });
    p.call("measure()", "measure();", [&] { clocked(p, second); });
    EXPECT_EQ(found(p, kStartUpRule), certain_at(start)) << change;
  }
}

TEST(StartUpInATimer, IsAWarmUpForMoreLaunchesOnlyOnTheSameKnownBuffers) {
  enum : std::uint8_t { same, other, unknown };
  for (const auto buffers : {same, other, unknown}) {
    Program p;
    const Kernel first = buffers == unknown ? Kernel() : Kernel{.arguments = {writes(p.allocate())}};
    const Kernel later = buffers == other ? Kernel{.arguments = {writes(p.allocate())}} : first;
    const Program::Body twice = [&] {
      p.launch(later);
      load_and_run(p, false, later);
    };
    p.call("measure()", "measure();", [&] { clocked(p, [&] { load_and_run(p, true, first); }); });
    p.call("measure()", "measure();", [&] { clocked(p, twice); });
    EXPECT_EQ(found(p, kStartUpRule) == kNothing, buffers == same) << buffers;
  }
}

TEST(StartUpInATimer, MustBeATwentiethOfAllItsRunsOfTheSameWork) {
  for (const int runs : {10, 1000}) {
    Program p;
    Step start;
    for (int run = 0; run < runs; ++run) start = clocked(p, [&] { load_and_run(p, run == 0); });
    EXPECT_EQ(found(p, kStartUpRule), runs == 10 ? certain_at(start) : kNothing);
  }
}

TEST(StartUpInATimer, IsAWarningInTheFirstShapeOfASweep) {
  Program p;
  Step start;
  for (std::uint32_t run = 0; run < 200; ++run)
    start = clocked(p, [&] { load_and_run(p, run == 0, {.blocks = 4096 + run}); });
  EXPECT_EQ(found(p, kStartUpRule), certain_at(start));
}

TEST(StartUpInATimer, IsNoWarningInTheFirstOfManyRunsThatMissTheirWork) {
  for (const int runs : {1, 12}) {
    Program p;
    for (int run = 0; run < runs; ++run) {
      clocked(p, [&] {
        if (run == 0) p.other(CallKind::load_code, 100ms);
        p.launch({.takes = 16ms});
      });
      p.copy({kPageable, p.allocate()});
    }
    EXPECT_NE(found(p, kMissRule), kNothing);
    EXPECT_EQ(found(p, kStartUpRule) == kNothing, runs > 1);
  }
}

TEST(StartUpInATimer, IsNoWarningBesideAFailedLaunch) {
  Program p;
  clocked(p, [&] { load_and_run(p, true, {.result = 1}); });
  EXPECT_EQ(found(p, kStartUpRule), kNothing);
  EXPECT_NE(found(p, "launch-failed"), kNothing);
}

TEST(StartUpInATimer, IsOneWarningForTwoPairsOfEventsSideBySide) {
  Program p;
  const std::array streams = {p.stream(), p.stream()};
  const std::array events = {p.event(), p.event(), p.event(), p.event()};
  const Step first = p.record(events[0], streams[0]);
  p.record(events[1], streams[1]);
  p.other(CallKind::load_code, 20ms);
  for (const StreamId stream : streams) p.launch({stream});
  p.record(events[2], streams[0]);
  p.record(events[3], streams[1]);
  p.wait();
  p.elapsed(events[0], events[2]);
  p.elapsed(events[1], events[3]);
  EXPECT_EQ(found(p, kStartUpRule), certain_at(first));
}

TEST(AClockBesideEvents, TimesLaunchingOnlyIfTheyAreRightAndRoundTheSameWork) {
  enum : std::uint8_t { same_work, more_work, read_too_soon, never_read };
  for (const auto kind : {same_work, more_work, read_too_soon, never_read}) {
    Program p;
    const EventId before = p.event();
    const EventId after = p.event();
    p.record(before);
    clocked(p, [&] { p.launch(); });
    if (kind == more_work) p.launch();
    p.record(after);
    if (kind != read_too_soon) p.wait_for(after);
    if (kind != never_read) p.elapsed(before, after);
    EXPECT_EQ(found(p, kMissRule) == kNothing, kind == same_work) << kind;
    EXPECT_EQ(first_timer(p).verdict == TimerVerdict::launching ||
                  p.results().timers.back().verdict == TimerVerdict::launching,
              kind == same_work)
        << kind;
  }
}

// Each step reads a value, and then leaves work behind. Every fourth is late.
void run_laps(Program& p, int steps_between_reads, bool waits_between_laps) {
  const Location loss = p.allocate();
  for (int step = 0; step < 24; ++step) {
    clocked(p, [&] {
      if (step % 4 == 3) p.work(30ms);
      p.launch({.takes = 3ms});
      if (step % steps_between_reads == steps_between_reads - 1) p.copy({kPageable, loss});
      p.launch({.takes = 6ms});
    });
    if (waits_between_laps) p.wait();
  }
}

TEST(LapsThatTileALoop, AreRightInSum) {
  for (const int steps_between_reads : {1, 4}) {
    Program p;
    run_laps(p, steps_between_reads, false);
    EXPECT_EQ(found(p, kMissRule), kNothing);
    EXPECT_EQ(found(p, "timer-includes-earlier-work"), kNothing);
    EXPECT_THAT(explanation_of(first_timer(p)), HasSubstr("right in sum"));
  }
}

// Each epoch of `steps` is followed by other work or by a pause. A step's wait comes before its last kernel.
std::string verdict_on_epochs(int steps, bool validates, bool waits) {
  Program p;
  const Location loss = p.allocate();
  for (int epoch = 0; epoch < 4; ++epoch) {
    for (int step = 0; step < steps; ++step) {
      p.read_clock("auto start = now();");
      p.launch({.takes = 1ms});
      if (waits) p.copy({kPageable, loss});
      p.launch({.takes = 2ms});
      p.read_clock("report(now() - start);");
    }
    validates ? void(p.launch({.takes = 200ms})) : p.work(200ms);
    if (validates) p.wait();
  }
  return name_of(first_timer(p).verdict);
}

TEST(LapsThatTileALoop, AreJudgedEpochByEpoch) {
  for (const bool validates : {false, true}) {
    EXPECT_EQ(verdict_on_epochs(10, validates, true), "right");
    EXPECT_EQ(verdict_on_epochs(10, validates, false), "wrong");
    EXPECT_EQ(verdict_on_epochs(2, validates, true), "wrong");
  }
}

TEST(LapsThatTileALoop, HaveNoPredictedReadingWithoutTheWaitThatHoldsThem) {
  Program p;
  const Location loss = p.allocate();
  for (int step = 0; step < 24; ++step) {
    clocked(p, [&] {
      p.launch({.takes = 3ms});
      p.copy_async({kPageable, loss, {}, 4});
      p.work(1ms);
      p.launch({.takes = 6ms});
    });
  }
  p.copy({kPageable, loss});
  EXPECT_TRUE(only(p, "hidden-sync").predicted_gain);
  EXPECT_EQ(first_timer(p).verdict, TimerVerdict::right);
  EXPECT_FALSE(first_timer(p).predicted);
}

TEST(LapsThatTileALoop, AreWrongWithAWaitBetweenThem) {
  Program p;
  run_laps(p, 1, true);
  EXPECT_EQ(only(p, kMissRule).count, 24U);
}

TEST(LapsThatTileALoop, AreWrongIfTheGpuMerelyKeepsUpWithTheLaunches) {
  Program p;
  for (int step = 0; step < 100; ++step) clocked(p, [&] { p.launch({.takes = 1us}); });
  EXPECT_EQ(only(p, kMissRule).count, 100U);
}

struct Pause {
  int step, launches_before;
  Time length;
};

// Fourteen steps of eight kernels. A launch blocks while `room` kernels are unfinished.
void fill_queue(Program& p, int room, const Pause& pause) {
  constexpr Time kKernel = 5ms;
  Time backlog{};
  const auto pass = [&](Time time) { backlog = std::max(backlog - time, Time(0)); };
  for (int step = 0; step < 14; ++step) {
    clocked(p, [&] {
      for (int launched = 0; launched <= 8; ++launched) {
        if (step == pause.step && launched == pause.launches_before) {
          p.work(pause.length);
          pass(pause.length);
        }
        if (launched == 8) break;
        const Time blocks = std::max(backlog - kKernel * (room - 1), Time(5us));
        p.launch({.takes = kKernel, .call_takes = blocks});
        pass(blocks);
        backlog += kKernel;
      }
    });
  }
}

template <class Check>
void for_each_pause(Check check) {
  for (int step = 0; step < 14; ++step) {
    for (const int launches_before : {0, 8}) {
      for (const Time length : {Time(70ms), Time(150ms), Time(2s)}) {
        SCOPED_TRACE(testing::Message() << "step " << step << ", after " << launches_before << ": " << length.count());
        check(Pause{step, launches_before, length});
      }
    }
  }
}

TEST(LapsInAFullQueue, AreRightOnAverageWhereverTheHostPauses) {
  for_each_pause([](const Pause& pause) {
    Program p;
    fill_queue(p, 16, pause);
    EXPECT_EQ(found(p, kMissRule), kNothing);
    EXPECT_THAT(explanation_of(first_timer(p)), HasSubstr("right on average"));
  });
}

TEST(LapsInAQueueThatNeverFills, AreWrongWhereverTheHostPauses) {
  for_each_pause([](const Pause& pause) {
    Program p;
    fill_queue(p, 1024, pause);
    EXPECT_EQ(first_timer(p).verdict, TimerVerdict::wrong);
  });
}

TEST(ATimerThatCoversItsWork, SaysSoIfThatIsTheLesserPartOfIt) {
  for (const Time host : {Time(900us), Time(99ms)}) {
    Program p;
    clocked(p, [&] {
      p.work(host);
      load_and_run(p, false);
    });
    EXPECT_EQ(explanation_of(first_timer(p)).find("only 1% of it") != std::string::npos, host == 99ms);
  }
}

}  // namespace
}  // namespace kerntime::test
