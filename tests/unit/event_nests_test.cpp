#include <gtest/gtest.h>

#include <random>

#include "analysis/facts.hpp"
#include "program.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::test {
namespace {

// Many timers share an event, on three streams that are sometimes ordered against each other.
Trace program_with_shared_events(unsigned seed) {
  std::mt19937 random(seed);
  Program p;
  const std::array streams = {p.stream(), p.stream(StreamKind::blocking), p.legacy()};
  const std::size_t in_use = 1 + seed % streams.size();
  std::vector<EventId> events = {p.event()};
  p.record(events.back(), streams[0]);
  for (int step = 0; step < 40; ++step) {
    const StreamId stream = streams.at(random() % in_use);
    switch (random() % 8) {
      case 0: p.await(events[random() % events.size()], stream); break;
      case 1: p.wait_for(stream); break;
      case 2:
      case 3:
      case 4: p.record(events.emplace_back(p.event()), stream); break;
      default:
        p.launch({.stream = stream,
                  .takes = 10us * (1 + random() % 9),
                  .result = random() % 30 == 0 ? Result{1} : kSuccess});
    }
  }
  p.wait();
  const EventId shared = seed % 2 == 0 ? events.front() : events.back();
  for (const EventId other : events) {
    if (random() % 3 != 0) p.elapsed(std::min(shared, other), std::max(shared, other));
  }
  return p.trace();
}

bool brackets_by_definition(const Facts& facts, const Timer& timer, CallId work) {
  CallId ahead;
  for (CallId id(0); id < timer.start; id = id.next()) {
    const Call& call = facts.trace.calls[id];
    if (is_work(facts.trace, call) && call.stream == facts.trace.calls[timer.start].stream) ahead = id;
  }
  const Order& order = facts.order;
  const bool started = !ahead || order.finished_before(ahead, timer.start) || order.before(timer.start, work);
  return timer.start < work && is_work(facts.trace, facts.trace.calls[work]) && started &&
         order.before(work, timer.stop);
}

Timer measured_alone(const Facts& facts, const Timer& timer) {
  bool own_work = false;
  for (const CallId id : between(timer.start, timer.stop)) own_work |= brackets_by_definition(facts, timer, id);
  Timer alone;
  WorkTally tally(facts.trace, facts.timeline, alone);
  for (const CallId id : between(timer.start, timer.stop)) {
    const Call& call = facts.trace.calls[id];
    alone.failed_launch |= call.result != kSuccess;
    const auto brackets = [&](const Timer& any) { return brackets_by_definition(facts, any, id); };
    if (is_work(facts.trace, call) && (brackets(timer) || !own_work || std::ranges::none_of(facts.timers, brackets)))
      tally.add(id, brackets(timer));
  }
  tally.finish(std::nullopt);
  return alone;
}

TEST(EventNests, TimersThatShareAnEventReadAsIfEachWereMeasuredAlone) {
  const auto figures = [](const Timer& of) {
    return std::tuple(of.kernels, of.gpu_time, of.missed.work.index(), of.missed.some_covered, of.failed_launch);
  };
  std::size_t missing = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Trace trace = program_with_shared_events(seed);
    const Facts facts(trace);
    for (const Timer& timer : facts.timers) {
      ASSERT_EQ(figures(timer), figures(measured_alone(facts, timer))) << "seed " << seed;
      missing += timer.missed.work ? 1 : 0;
    }
  }
  EXPECT_GT(missing, 50U);
}

}  // namespace
}  // namespace kerntime::test
