#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program.hpp"
#include "report/sentences/breakdown.hpp"
#include "report/terminal.hpp"

namespace kerntime::test {
namespace {

using testing::HasSubstr;

StepSummary steps_of(int count, const std::function<Time(int)>& kernel_in, Time host = 0ns) {
  Program p;
  for (int step = 0; step < count; ++step) {
    p.work(host);
    for (int layer = 0; layer < 4; ++layer) p.launch({.takes = kernel_in(step) / 4});
    p.wait();
  }
  return p.results().steps.value();
}

TEST(Steps, AreTheOuterLoopsWithASlowStartSetApart) {
  const StepSummary steps = steps_of(30, [](int step) { return step < 2 ? 80ms : 8ms; });
  EXPECT_EQ(std::tuple(steps.count, steps.set_apart, steps.spikes, steps.bound), std::tuple(28U, 1U, 0U, Bound::gpu));
  EXPECT_NEAR(static_cast<double>(steps.median.count()), 8e6, 0.1e6);
}

TEST(Steps, AreNotTheRoundsOfAnEarlierLoopThatCompilesOrThatRunsAsOften) {
  for (const int trials : {6, 20}) {
    Program p;
    for (int trial = 0; trial < trials; ++trial) {
      p.other(CallKind::load_code, 100ms);
      p.launch({.takes = 100us});
    }
    for (int step = 0; step < 20; ++step) {
      for (int half = 0; half < 2; ++half) p.launch({.takes = 4ms});
      p.wait();
    }
    EXPECT_NEAR(static_cast<double>(p.results().steps.value().median.count()), 8e6, 0.1e6) << trials;
  }
}

TEST(Steps, AreNotTheTurnsOfThreadsThatShareTheCopies) {
  Program p;
  const Location data = p.allocate();
  const std::array pool{p.thread(), p.thread()};
  for (std::size_t step = 0; step < 20; ++step) {
    p.on(pool.at(step % 2), [&] { p.copy({data, kPageable, {}, 8}); });
    p.launch({.takes = 8ms});
    p.wait();
  }
  EXPECT_EQ(p.results().steps.value().count, 19U);
}

TEST(Steps, SpikesAndDriftAreToldAndStayOutOfTheAccount) {
  const StepSummary spiky = steps_of(41, [](int step) { return step % 10 == 5 ? 50ms : 8ms; });
  EXPECT_EQ(spiky.account.total(), spiky.median);
  EXPECT_THAT(remarks_on(spiky), HasSubstr("spikes"));
  EXPECT_THAT(remarks_on(steps_of(40, [](int step) { return 8ms + step * 200us; })),
              HasSubstr("slower than the first"));
  EXPECT_THAT(remarks_on(steps_of(40, [](int) { return 8ms; })), testing::EndsWith("steps."));
}

TEST(Steps, ThatTakeTurnsHaveTheMeanOfAPair) {
  for (const int count : {20, 21}) {
    for (const int long_one : {0, 1}) {
      const StepSummary steps = steps_of(count, [&](int step) { return step % 2 == long_one ? 14ms : 2ms; });
      EXPECT_NEAR(static_cast<double>(steps.median.count()), 8e6, 0.1e6) << count << long_one;
    }
  }
}

TEST(Steps, HostWorkThatAWaitKeepsFromOverlappingIsLaidToTheWait) {
  EXPECT_EQ(steps_of(
                20, [](int) { return 8ms; }, 8ms)
                .bound,
            Bound::waiting);
  EXPECT_EQ(steps_of(
                20, [](int) { return 1ms; }, 8ms)
                .bound,
            Bound::input);
}

TEST(Account, IsAbsentWhereTheGpuNeverWorks) {
  Program p;
  for (int step = 0; step < 20; ++step) {
    p.work(1ms);
    p.wait();
  }
  const Results results = p.results();
  EXPECT_FALSE(results.account);
  EXPECT_FALSE(results.steps);
}

TEST(Account, OverlapCountsOnceAndForTheKernel) {
  Program p;
  const Location pinned = p.allocate(Memory::pinned);
  const Location data = p.allocate();
  p.launch({.stream = p.stream()});
  p.copy_async({data, pinned, p.stream()});
  p.launch({.stream = p.stream(), .takes = 500us});
  p.wait();
  const Account account = p.results().account.value();
  EXPECT_EQ(std::pair(account[Cost::kernels], account.total()), (std::pair<Time, Time>(1ms, 1ms)));
}

TEST(Account, IsUnknownWithoutGpuTimes) {
  Program p({.gpu_times = false});
  for (int step = 0; step < 10; ++step) p.launch(), p.wait();
  EXPECT_FALSE(p.results().account || p.results().steps);
}

TEST(Account, AnIdleLoopThatNoRuleExplainsIsNoAllClear) {
  Program p;
  const Location data = p.allocate();
  for (int step = 0; step < 20; ++step) {
    p.work(5ms);
    p.launch({.takes = 500us});
    p.copy({kPageable, data, {}, 8});
  }
  ASSERT_TRUE(p.results().findings.empty());
  const std::string text = to_text(p.results(), false);
  EXPECT_THAT(text, HasSubstr("but kernels take only 9% of a step"));
  EXPECT_THAT(text, testing::Not(HasSubstr("no problems found")));
}

}  // namespace
}  // namespace kerntime::test
