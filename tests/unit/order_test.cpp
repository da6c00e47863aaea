#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <random>
#include <sstream>
#include <utility>

#include "analysis/facts.hpp"
#include "program.hpp"
#include "report/json.hpp"
#include "report/terminal.hpp"

namespace kerntime::test {
namespace {

constexpr std::size_t kPrograms = 400, kSteps = 30, kMostCalls = 64;

// Each number chooses one step, whatever the others are, so that a failing program can be shrunk.
using Choices = std::vector<std::uint32_t>;

class RandomProgram {
 public:
  RandomProgram(const Choices& choices, bool threads) {
    for (const std::size_t device : {1, 0}) {
      p_.set_device(device);
      whole_contexts_.insert(whole_contexts_.begin(), p_.stream());
      memory_.insert(memory_.begin(), p_.allocate());
      streams_.insert(streams_.begin(), {p_.legacy(), p_.stream(StreamKind::blocking),
                                         p_.stream(StreamKind::per_thread), p_.stream(), p_.stream()});
    }
    const ThreadId worker = p_.thread();
    for (const std::uint32_t choice : choices) {
      choice_ = choice;
      // A few streams get most of the work, or little would be ordered.
      const std::size_t stream = pick(4) != 0 ? pick(2) : pick(streams_.size());
      const std::size_t device = stream / (streams_.size() / 2);
      p_.set_device(device);
      const ThreadId thread = pick(5) == 0 && threads ? worker : ThreadId(0);
      if (pick(2) == 0 && thread != last_thread_) p_.meanwhile();
      p_.on(last_thread_ = thread, [&] { step(streams_[stream], device); });
    }
  }

  [[nodiscard]] const Program& program() const { return p_; }

 private:
  std::size_t pick(std::size_t count) { return std::exchange(choice_, choice_ / count) % count; }

  void step(StreamId stream, std::size_t device) {
    const EventId event = events_.at(pick(2));
    const Location data = memory_[device];
    switch (pick(34)) {
      case 19:
      case 0: p_.record(event, stream); break;
      case 1: p_.await(event, stream); break;
      case 2: p_.wait_for(event); break;
      case 3: p_.query(event); break;
      case 4: p_.query(stream); break;
      case 5: p_.launch_graph(graph_, stream); break;
      case 6: p_.read_clock(""); break;
      case 7: p_.elapsed(events_[0], events_[1]); break;
      case 8: p_.other(CallKind::free); break;
      case 9: p_.work(3ms); break;
      case 10: host_functions_.push_back(p_.host_function(stream)); break;
      case 11: start_host_function(); break;
      case 12: p_[p_.copy({memory_[1 - device], data})].set(CallFlag::whole_context); break;
      case 23: p_[p_.free_async(data, stream)].kind = CallKind::allocate; break;
      case 24: p_.launch_graph(empty_graph_, stream); break;
      case 25: p_[p_.record(event, whole_contexts_[device])].set(CallFlag::whole_context); break;
      case 26: p_[p_.await(event, whole_contexts_[device])].set(CallFlag::whole_context); break;
      case 13:
      case 14: transfer(stream, data); break;
      case 15:
      case 16: p_.wait(); break;
      case 17:
      case 18: p_.wait_for(stream); break;
      case 20:
      case 21:
      case 22: p_.launch({stream}), p_.wait_for(stream); break;
      default: p_.launch({stream});
    }
  }

  void start_host_function() {
    if (host_functions_.empty()) return;
    p_.start_host_function(host_functions_.front());
    host_functions_.erase(host_functions_.begin());
  }

  void transfer(StreamId stream, Location data) {
    const std::array others = {kPageable, Location{0x6000'0000'0000, Memory::pinned}, data};
    Copy copy{data, others.at(pick(others.size()))};
    if (pick(2) == 0) std::swap(copy.to, copy.from);
    const std::size_t form = pick(5);
    if (form == 0 && copy.to.memory != Memory::pageable) p_.memset(copy.to);
    if (form == 1 || form == 2) p_.copy_async({copy.to, copy.from, stream});
    if (form > 2) p_.copy(copy);
  }

  Program p_;
  std::array<EventId, 2> events_ = {p_.event(), p_.event()};
  GraphId graph_ = p_.graph(), empty_graph_ = p_.empty_graph();
  std::vector<StreamId> streams_, whole_contexts_;
  std::vector<Location> memory_;
  std::vector<Step> host_functions_;
  ThreadId last_thread_{0};
  std::size_t choice_ = 0;
};

// The order that is expected of CUDA, asked of every pair of calls and closed transitively. It shares no code with the
// analysis.
class Reference {
 public:
  using Calls = std::bitset<kMostCalls>;

  explicit Reference(const Trace& trace, Calls removed = {}) : trace_(trace), calls_(trace.calls) {
    for (std::size_t b = 0; b < calls_.size(); ++b) {
      for (std::size_t a = 0; a < b && calls_[b].kind == CallKind::await_event; ++a) {
        if (is_latest_record(a, calls_[b].about<Event>(), b)) held_.at(b) = awaited_.at(b) = before(a).set(a);
      }
      for (std::size_t a = 0; a < b; ++a) {
        if (!removed[a] && calls_[a].exit <= calls_[b].enter) known_.at(b) |= on_return_.at(a);
        if (submits(a) && submits(b)) add_order(a, b);
      }
      if (submits(b)) before_.at(b) |= held_.at(b) |= known_.at(b);
      on_return_.at(b) = proved_by(b);
    }
  }

  [[nodiscard]] bool submits(std::size_t call) const {
    const CallKind kind = calls_[call].kind;
    return calls_[call].stream && kind != CallKind::wait_stream && kind != CallKind::query_stream;
  }
  [[nodiscard]] Calls before(std::size_t submission) const { return before_.at(submission); }
  [[nodiscard]] Calls finished_at(std::size_t call) const { return known_.at(call); }

  [[nodiscard]] bool is_latest_record(std::size_t record, EventId event, std::size_t at) const {
    while (at-- > 0) {
      if (calls_[at].kind == CallKind::record_event && calls_[at].about<Event>() == event) return at == record;
    }
    return false;
  }

 private:
  [[nodiscard]] bool streams_order(const Call& a, const Call& b) const {
    const StreamKind first = trace_.streams[a.stream].kind;
    const StreamKind second = trace_.streams[b.stream].kind;
    return a.stream == b.stream ||
           (a.context == b.context && (first == StreamKind::legacy || second == StreamKind::legacy) &&
            first != StreamKind::non_blocking && second != StreamKind::non_blocking);
  }

  [[nodiscard]] bool does_nothing(std::size_t id) const {
    const Call& call = calls_[id];
    return call.kind == CallKind::allocate || (call.kind == CallKind::await_event && awaited_.at(id).none()) ||
           (call.kind == CallKind::launch_graph && trace_.graphs[call.about<Graph>()].empty);
  }

  // Every peer copy in these programs involves both devices.
  void add_order(std::size_t first, std::size_t second) {
    const Call& a = calls_[first];
    const Call& b = calls_[second];
    const auto is_whole = [](const Call& call, CallKind kind) {
      return call.kind == kind && call.has(CallFlag::whole_context);
    };
    const Calls through = Calls(held_.at(first)).set(first);
    const bool implied = streams_order(a, b) && !does_nothing(second);
    const bool is_event = b.kind == CallKind::record_event || b.kind == CallKind::await_event;
    if (implied) before_.at(second) |= through;
    if (a.stream == b.stream || (implied && (!is_event || trace_.streams[b.stream].kind == StreamKind::legacy)) ||
        is_whole(a, CallKind::copy) || is_whole(b, CallKind::copy) ||
        (is_whole(b, CallKind::record_event) && a.context == b.context) ||
        (a.kind == CallKind::launch_graph && b.kind == a.kind && a.subject == b.subject && !does_nothing(second))) {
      held_.at(second) |= through;
    }
    if (is_whole(a, CallKind::await_event) && a.context == b.context) held_.at(second) |= awaited_.at(first);
  }

  [[nodiscard]] bool waits_for(std::size_t wait, std::size_t work) const {
    const Call& call = calls_[wait];
    switch (call.kind) {
      case CallKind::wait_device: return calls_[work].context == call.context;
      case CallKind::wait_event:
      case CallKind::query_event: return is_latest_record(work, call.about<Event>(), wait);
      case CallKind::wait_stream:
      case CallKind::query_stream:
        return trace_.streams[call.stream].kind == StreamKind::legacy ? streams_order(calls_[work], call)
                                                                      : calls_[work].stream == call.stream;
      default: return false;
    }
  }

  [[nodiscard]] Calls proved_by(std::size_t id) const {
    const Call& call = calls_[id];
    Calls proved;
    if (call.result != kSuccess || call.has(CallFlag::async)) return proved;
    if (call.kind == CallKind::host_function_start) return before(call.subject.index());
    if (call.kind == CallKind::copy || call.kind == CallKind::memset) {
      const Transfer& transfer = trace_.transfers[call.about<Transfer>()];
      if (transfer.to.memory != Memory::device || transfer.from.memory == Memory::pinned) return before(id).set(id);
      return transfer.from.memory == Memory::pageable ? before(id) : proved;
    }
    for (std::size_t work = 0; work < id; ++work) {
      if (!submits(work) || !waits_for(id, work)) continue;
      (proved |= call.stream ? held_.at(work) : before(work)).set(work);
    }
    return proved;
  }

  const Trace& trace_;
  const std::vector<Call>& calls_;
  std::array<Calls, kMostCalls> before_, known_, on_return_, awaited_;
  std::array<Calls, kMostCalls> held_;  // `before_`, less the legacy work that only a blocking stream's events follow
};

std::string listing(const Trace& trace) {
  std::ostringstream text;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    text << id.index() << ": " << trace.text(call.name) << " thread " << call.thread.index() << " device "
         << call.context.index() << " stream " << static_cast<int>(call.stream.index()) << " subject "
         << static_cast<int>(call.subject.index()) << " flags " << call.flags << " result " << call.result << " from "
         << call.enter.count() << " to " << call.exit.count() << '\n';
  }
  return text.str();
}

// `fault` says what is wrong with a program, or nothing. Returns that for the first bad one, shrunk.
std::string first_fault(bool threads, std::string (*fault)(const Program&), std::size_t programs = kPrograms) {
  const auto fault_of = [&](const Choices& choices) { return fault(RandomProgram(choices, threads).program()); };
  for (std::size_t seed = 0; seed < programs; ++seed) {
    Choices choices(kSteps);
    std::ranges::generate(choices, std::mt19937(seed));
    if (fault_of(choices).empty()) continue;
    for (auto at = std::ssize(choices); at-- > 0;) {
      Choices fewer = choices;
      fewer.erase(std::next(fewer.begin(), at), std::next(fewer.begin(), at + 1));
      if (!fault_of(fewer).empty()) choices = fewer;
    }
    return "seed " + std::to_string(seed) + ": " + fault_of(choices) + "\n" +
           listing(RandomProgram(choices, threads).program().trace());
  }
  return "";
}

std::string order_differs(const Trace& trace, const Reference& reference, std::size_t widest) {
  const Order order(trace, Ordering::expected, widest);
  for (std::size_t a = 0; a < trace.calls.size(); ++a) {
    for (std::size_t b = 0; reference.submits(a) && b < trace.calls.size(); ++b) {
      const bool finished = order.finished_before(CallId(a), CallId(b));
      if (finished != reference.finished_at(b)[a] ||
          (reference.submits(b) && order.before(CallId(a), CallId(b)) != reference.before(b)[a])) {
        return "calls " + std::to_string(a) + " and " + std::to_string(b) + " at width " + std::to_string(widest);
      }
    }
  }
  return "";
}

// The narrow frontiers bring checkpoints into small programs.
constexpr std::array<std::size_t, 3> kWidths = {kWidestFrontier, 1, 0};

std::string order_differs(const Program& program) {
  const Trace trace = program.trace();
  const Reference reference(trace);
  std::string faults;
  for (const std::size_t widest : kWidths) faults += order_differs(trace, reference, widest);
  return faults;
}

Reference::Calls waits_that_may_go(const Trace& trace, std::size_t widest = kWidestFrontier) {
  Reference::Calls waits;
  const Facts facts(trace);
  for (const WaitLine& line : by_line(judge_waits(facts, facts.timeline, facts.timers, widest), facts.sites)) {
    for (const JudgedWait& run : line.runs) {
      waits[run.wait.index()] = run.purpose == Purpose::redundant || line.advice == Advice::remove;
    }
  }
  return waits;
}

std::string removal_changes_something(const Program& program) {
  const Trace trace = program.trace();
  const Reference::Calls removed = waits_that_may_go(trace, kWidths.at(trace.calls.size() % kWidths.size()));
  const Reference with(trace);
  const Reference without(trace, removed);
  for (std::size_t id = 0; id < trace.calls.size(); ++id) {
    const Call& call = trace.calls[CallId(id)];
    Reference::Calls matters;
    if (call.kind == CallKind::clock_read || call.kind == CallKind::free) matters.set();
    for (std::size_t record = 0; call.kind == CallKind::elapsed_time && record < id; ++record) {
      const Reading& reading = trace.readings[call.about<Reading>()];
      matters[record] =
          with.is_latest_record(record, reading.first, id) || with.is_latest_record(record, reading.second, id);
    }
    if (with.before(id) == without.before(id) && ((with.finished_at(id) ^ without.finished_at(id)) & matters).none()) {
      continue;
    }
    std::string text = "call " + std::to_string(id) + " relies on one of the waits";
    for (std::size_t wait = 0; wait < id; ++wait) text += removed[wait] ? " " + std::to_string(wait) : "";
    return text;
  }
  return "";
}

TEST(RandomPrograms, OrderMatchesTheReferenceOnOneThread) { EXPECT_EQ(first_fault(false, order_differs), ""); }

TEST(RandomPrograms, OrderMatchesTheReferenceWhenThreadsOverlap) { EXPECT_EQ(first_fault(true, order_differs), ""); }

TEST(RandomPrograms, AllRedundantWaitsCanGoAtOnceOnOneThread) {
  EXPECT_EQ(first_fault(false, removal_changes_something), "");
}

TEST(RandomPrograms, AllRedundantWaitsCanGoAtOnceWhenThreadsOverlap) {
  EXPECT_EQ(first_fault(true, removal_changes_something), "");
}

TEST(RandomPrograms, OftenHaveWaitsToRemove) {
  std::size_t waits = 0;
  for (std::size_t seed = 0; seed < 50; ++seed) {
    Choices choices(kSteps);
    std::ranges::generate(choices, std::mt19937(seed));
    waits += waits_that_may_go(RandomProgram(choices, false).program().trace()).count();
  }
  EXPECT_GT(waits, 25U);
}

TEST(RandomPrograms, EveryFindingIsPlacedExplainedAndReported) {
  const auto fault = [](const Program& program) {
    const Results results = program.results();
    const std::string text = to_text(results, false);
    const std::string json = to_json(results);
    for (const Finding& finding : results.findings) {
      if (!finding.place.has_line() || wording_of(finding).fix.empty() || finding.cost.value_or(0ns) < 0ns ||
          text.find(finding.rule->name) == std::string::npos || json.find(finding.rule->name) == std::string::npos) {
        return std::string(finding.rule->name);
      }
    }
    return std::string();
  };
  EXPECT_EQ(first_fault(true, fault, kPrograms / 4), "");
}

}  // namespace
}  // namespace kerntime::test
