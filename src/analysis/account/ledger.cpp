#include "analysis/account/ledger.hpp"

#include <algorithm>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// Less than this before a submission is the cost of making it, and no work of the program's own.
constexpr Time kToCallCuda = 2us, kToCallAnOperator = 50us;

// Running totals, which are noted as they pass each of some instants.
class Totals {
 public:
  explicit Totals(std::span<const Span> spans) {
    for (const Span& span : spans) marks_.insert(marks_.end(), {span.start, std::max(span.start, span.end)});
    std::ranges::sort(marks_);
    now_ = marks_.front();
  }

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time end() const { return marks_.back(); }

  void add_until(Time until, Cost cost) {
    while (noted_.size() < marks_.size() && marks_[noted_.size()] <= until) {
      advance(marks_[noted_.size()], cost);
      noted_.push_back(sum_);
    }
    advance(until, cost);
  }

  [[nodiscard]] Account of(Span span) const {
    Account account = at(std::max(span.start, span.end));
    std::ranges::transform(account.parts, at(span.start).parts, account.parts.begin(), std::minus());
    return account;
  }

 private:
  void advance(Time until, Cost cost) {
    if (until <= now_) return;
    sum_[cost] += until - now_;
    now_ = until;
  }

  [[nodiscard]] const Account& at(Time mark) const {
    return noted_.at(static_cast<std::size_t>(std::ranges::lower_bound(marks_, mark) - marks_.begin()));
  }

  std::vector<Time> marks_;
  std::vector<Account> noted_;
  Account sum_;
  Time now_{};
};

// Where the next span of a set lies, for questions that come in order of time.
class Upcoming {
 public:
  explicit Upcoming(const Spans& spans) : spans_(spans) {}

  Span from(Time time) {
    if (time >= next_.end) next_ = spans_.span_from(time).value_or(Span{Time::max(), Time::max()});
    return next_;
  }

 private:
  const Spans& spans_;
  Span next_{Time::min(), Time::min()};
};

Cost cost_of(const Trace& trace, const Call& call) {
  switch (call.kind) {
    case CallKind::copy:
    case CallKind::memset: return Cost::copies;
    case CallKind::prefetch: return Cost::migration;
    case CallKind::allocate:
    case CallKind::free: return Cost::allocation;
    case CallKind::start_up:
    case CallKind::load_code: return Cost::start_up;
    default: break;
  }
  if (is_explicit_wait(call) || is_proof(call)) return Cost::waiting;
  if (is_launch(call) || is_submission(trace, call)) return Cost::launching;
  return call.is_from_cuda() ? Cost::other : Cost::host;
}

class Ledger {
 public:
  Ledger(const Program& program, const Timeline& timeline, const RecorderCost& recorder, Totals& totals,
         const IdleVisitor& visit)
      : program_(program),
        trace_(program.trace),
        timeline_(timeline),
        recorder_(recorder),
        totals_(totals),
        visit_(visit) {
    for (const ThreadId thread : ids(trace_.threads)) threads_.add({.next = timeline.first_of(thread)});
  }

  void fill() {
    Time kernels_end = Time::min();
    Time copies_end = Time::min();
    const auto add_work_until = [&](Time time) {
      add_kernels_until(std::min(kernels_end, time));
      totals_.add_until(std::min(copies_end, time), Cost::copies);
    };
    ThreadId thread;
    for (const Activity& work : trace_.activities) {
      if (!work.on_gpu()) continue;
      add_work_until(work.start);
      if (work.call) thread = trace_.calls[work.call].thread;
      add_idle_until(work.start, work.call ? thread : ThreadId(), work.call);
      Time& end = work.kind == ActivityKind::copy || work.kind == ActivityKind::memset ? copies_end : kernels_end;
      end = std::max(end, work.end);
    }
    add_work_until(totals_.end());
    add_idle_until(totals_.end(), thread, {});
    totals_.add_until(totals_.end(), Cost::other);
  }

 private:
  struct Cursor {
    CallId next;                   // the first call that has not returned
    Time last_exit = Time::min();  // of the one before
  };

  void add_kernels_until(Time end) {
    while (totals_.now() < end) {
      const Span faults = page_faults_.from(totals_.now());
      totals_.add_until(std::min(faults.start, end), Cost::kernels);
      totals_.add_until(std::min(faults.end, end), Cost::migration);
    }
  }

  // The recorder's slow paths, start-up and migration are known apart from any call, and come first.
  void lay(Time until, Cost cost, CallId call) {
    while (totals_.now() < until) {
      const Time now = totals_.now();
      const Span probe = probe_.from(now);
      const Span start_up = start_up_.from(now);
      const Span moving = migrating_.from(now);
      const Time next_known = std::min(probe.start, start_up.start);
      const auto [end, due] = probe.start <= now      ? std::pair(probe.end, Cost::recorder)
                              : start_up.start <= now ? std::pair(start_up.end, Cost::start_up)
                              : moving.start <= now   ? std::pair(std::min(moving.end, next_known), Cost::migration)
                                                      : std::pair(std::min(moving.start, next_known), cost);
      visit_({now, std::min(end, until)}, due, call);
      totals_.add_until(std::min(end, until), due);
    }
  }

  void add_idle_until(Time end, ThreadId thread, CallId work) {
    if (totals_.now() >= end) return;
    if (!thread) return lay(end, Cost::other, {});
    const Time submitted = work ? std::min(trace_.calls[work].exit, end) : end;
    for (Cursor& at = threads_[thread]; at.next && totals_.now() < submitted;) {
      const Call& call = trace_.calls[at.next];
      if (call.exit > totals_.now()) add_call(at, submitted);
      if (call.exit <= submitted) at = {timeline_.next(at.next), call.exit};
    }
    lay(submitted, Cost::host, {});
    if (!work) return;
    // Queued work starts in a moment. If it takes longer, something unseen holds it, such as another process.
    const Cost to_start = cost_of(trace_, trace_.calls[work]) == Cost::copies ? Cost::copies : Cost::launching;
    lay(std::min(end, totals_.now() + 2 * kClockTolerance), to_start, work);
    lay(end, Cost::other, work);
  }

  void add_call(const Cursor& at, Time end) {
    const Call& call = trace_.calls[at.next];
    const Origin& origin = program_.sites.origin(at.next);
    Cost cost = cost_of(trace_, call);
    // A library ends each copy of its own with a wait, which is a part of copying.
    if (cost == Cost::waiting && !origin.direct && last_copy_ && timeline_.next(last_copy_) == at.next)
      cost = Cost::copies;
    const bool is_prompt = at.last_exit >= call.enter - (origin.through_framework ? kToCallAnOperator : kToCallCuda);
    const Time begun = is_prompt && cost != Cost::host ? Time::min() : call.enter - trace_.prepared(at.next);
    const Time recording = call.kind == CallKind::launch ? recorder_.in_launching(at.next) : Time(0);
    lay(std::min(begun, end), Cost::host, at.next);
    lay(std::min(call.enter, end), cost == Cost::copies ? cost : Cost::launching, at.next);
    lay(std::min({call.enter + recording, call.exit, end}), Cost::recorder, at.next);
    lay(std::min(call.exit, end), cost, at.next);
    if (call.kind == CallKind::copy) last_copy_ = at.next;
  }

  const Program& program_;
  const Trace& trace_;
  const Timeline& timeline_;
  const RecorderCost& recorder_;
  Totals& totals_;
  const IdleVisitor& visit_;
  Upcoming probe_{timeline_.probe_cost()}, start_up_{timeline_.start_up()};
  Upcoming page_faults_{timeline_.page_faults()}, migrating_{timeline_.migrating()};
  Table<Thread, Cursor> threads_;
  CallId last_copy_;
};

}  // namespace

std::vector<Account> accounts_of(const Program& program, const Timeline& timeline, const RecorderCost& recorder,
                                 std::span<const Span> spans, const IdleVisitor& visit) {
  if (spans.empty()) return {};
  Totals totals(spans);
  Ledger(program, timeline, recorder, totals, visit).fill();
  std::vector<Account> accounts(spans.size());
  std::ranges::transform(spans, accounts.begin(), [&](Span span) { return totals.of(span); });
  return accounts;
}

}  // namespace kerntime
