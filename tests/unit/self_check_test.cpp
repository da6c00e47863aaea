#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

std::size_t contradictions(const Program& p) { return p.results().summary.order_contradictions; }

TEST(SelfCheck, CountsWorkThatOvertakesItsOwnStreamButNotAnother) {
  for (const bool same_stream : {true, false}) {
    Program p;
    const StreamId stream = p.stream();
    p.launch({.stream = stream});
    p.launch(same_stream ? Kernel{.stream = stream, .late = -500us} : Kernel{.stream = p.stream()});
    EXPECT_EQ(contradictions(p), same_stream ? 1U : 0U);
  }
}

TEST(SelfCheck, CountsWorkThatOvertakesAnEventItAwaits) {
  Program p;
  const StreamId producer = p.stream();
  const StreamId consumer = p.stream();
  const EventId event = p.event();
  p.launch({.stream = producer});
  p.record(event, producer);
  p.await(event, consumer);
  p.launch({.stream = consumer, .late = -500us});
  EXPECT_EQ(contradictions(p), 1U);
}

TEST(SelfCheck, CountsAWaitThatReturnsBeforeItsWorkEnds) {
  Program p;
  p.launch();
  p[p.wait()].exit -= 500us;
  EXPECT_EQ(contradictions(p), 1U);
}

TEST(SelfCheck, AllowsForDependentLaunchAndTheClocksTolerance) {
  Program p;
  p.launch();
  p[p.launch({.late = -500us})].set(CallFlag::early_start);
  p.launch({.late = -1us});
  EXPECT_EQ(contradictions(p), 0U);
}

}  // namespace
}  // namespace kerntime::test
