#include "analysis/account/breakdown.hpp"

#include <algorithm>
#include <map>

#include "analysis/account/ledger.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kMostStepsCounted = 100, kFewestForDrift = 12, kMostLengthsKept = 10'000;

// What was spent under one call stack.
struct Spent {
  CallId example;
  std::size_t launches = 0;
  Time gpu{}, idle{};
  Account in_steps;
};

class Breakdown {
 public:
  explicit Breakdown(const Facts& facts) : facts_(facts), trace_(facts.trace), loop_(facts.steps.span()) {
    for (const Activity& work : trace_.activities) {
      if (!work.on_gpu()) continue;
      working_ = {std::min(working_.start, work.start), std::max(working_.end, work.end)};
      if (!work.call) continue;
      Spent& spent = spent_under(work.call);
      spent.gpu += work.end - work.start;
      const bool is_copy = work.kind == ActivityKind::copy || work.kind == ActivityKind::memset;
      spent.in_steps[is_copy ? Cost::copies : Cost::kernels] += within(loop_, {work.start, work.end});
    }
    for (const CallId id : ids(trace_.calls)) {
      if (is_launch(trace_.calls[id]) && is_work(trace_, trace_.calls[id])) ++spent_under(id).launches;
    }
  }

  void add_to(std::size_t process, Results& results) {
    if (working_.end <= working_.start) return;
    const std::vector<Span> typical = typical_steps();
    std::vector<Span> spans = typical;
    spans.push_back(working_);
    const std::span timers(std::ranges::lower_bound(results.timers, process, {}, &TimerSummary::process),
                           std::ranges::upper_bound(results.timers, process, {}, &TimerSummary::process));
    for (const TimerSummary& timer : timers) spans.push_back({timer.typical_run.first, timer.typical_run.second});
    const std::vector<Account> accounts =
        accounts_of(facts_, facts_.timeline, facts_.recorder_cost, spans, [&](Span idle, Cost cost, CallId call) {
          if (!call) return;
          Spent& spent = spent_under(call);
          if (cost != Cost::recorder) spent.idle += within(working_, idle);
          spent.in_steps[cost] += within(loop_, idle);
        });

    auto account = accounts.begin();
    Account of_steps;
    for (std::size_t i = 0; i < typical.size(); ++i) of_steps += *account++;
    if (!typical.empty()) add_steps(of_steps, typical, process, results);
    results.processes[process].account = *account;
    results.account = results.account.value_or(Account()) += *account++;
    for (TimerSummary& timer : timers) {
      const Span run{timer.typical_run.first, timer.typical_run.second};
      if (timer.reading > Time(0) && facts_.timeline.has_gpu_times(run))
        timer.account = account->scaled_to(*timer.reading);
      ++account;
    }
    for (const Spent& spent : spent_) {
      if (spent.launches == 0 && spent.gpu + spent.idle == Time(0)) continue;
      const Origin& origin = facts_.sites.origin(spent.example);
      results.stacks.push_back({facts_.sites.place(spent.example), origin.within, !origin.direct, spent.launches,
                                spent.gpu, spent.idle, spent.in_steps[Cost::kernels] + spent.in_steps[Cost::copies],
                                spent.in_steps.programs(), process});
    }
  }

 private:
  static Time within(Span outer, Span span) {
    return Span{std::max(outer.start, span.start), std::min(outer.end, span.end)}.length();
  }

  Spent& spent_under(CallId call) {
    const std::size_t path = facts_.sites.path(call).index();
    if (path >= spent_.size()) spent_.resize(path + 1);
    if (!spent_[path].example) spent_[path].example = call;
    return spent_[path];
  }

  // Of the middle half by length, so that no spike is in the account of a step.
  [[nodiscard]] std::vector<Span> typical_steps() const {
    std::vector<Span> all = facts_.steps.steady;
    std::ranges::stable_sort(all, {}, &Span::length);
    std::vector<Span> some;
    const std::size_t stride = all.size() / (4 * kMostStepsCounted) * 2 + 1;  // odd, for steps that take turns
    for (std::size_t i = all.size() / 4; i < all.size() - all.size() / 4; i += stride) some.push_back(all[i]);
    return some;
  }

  // The time for which the loop's thread was held by GPU work.
  [[nodiscard]] Time blocked_in_loop() const {
    Time blocked{};
    for (CallId id = facts_.timeline.first_of(facts_.steps.thread); id; id = facts_.timeline.next(id)) {
      if (is_wait(trace_, trace_.calls[id]) && within(loop_, span_of(trace_.calls[id])) > Time(0))
        blocked += facts_.timeline.gpu_busy().within(span_of(trace_.calls[id]));
    }
    return blocked;
  }

  // A host that was held for as long as it then works could have hidden that work.
  [[nodiscard]] Bound bound_by(Cost cost, const Account& step) const {
    switch (cost) {
      case Cost::kernels: return Bound::gpu;
      case Cost::copies:
      case Cost::migration: return Bound::copies;
      case Cost::allocation: return Bound::allocation;
      case Cost::start_up: return Bound::compiling;
      case Cost::launching: return Bound::launching;
      case Cost::waiting:
      case Cost::other: return Bound::waiting;
      default: break;
    }
    return blocked_in_loop() * 4 >= step[Cost::host] * 3 * std::ssize(facts_.steps.steady) ? Bound::waiting
                                                                                           : Bound::input;
  }

  void add_steps(const Account& sum, std::span<const Span> typical, std::size_t process, Results& results) const {
    std::vector<Time> lengths(facts_.steps.steady.size());
    std::ranges::transform(facts_.steps.steady, lengths.begin(), &Span::length);
    const auto median_of = [](std::span<const Time> some) {
      std::vector<Time> times(some.begin(), some.end());
      return median(times).value();
    };
    StepSummary steps{.count = lengths.size(),
                      .set_apart = facts_.steps.set_apart,
                      .median = median_of(lengths),
                      .total = loop_.length(),
                      .process = process};
    steps.account = sum.scaled_to(steps.median);
    for (const Time length : lengths) {
      if (length > 2 * typical.back().length()) ++steps.spikes, steps.in_spikes += length - steps.median;
    }
    if (const std::size_t third = lengths.size() / 3; lengths.size() >= kFewestForDrift)
      steps.drift = median_of(std::span(lengths).last(third)) - median_of(std::span(lengths).first(third));
    const std::size_t stride = lengths.size() / kMostLengthsKept + 1;
    for (std::size_t i = 0; i < lengths.size(); i += stride) steps.lengths.push_back(lengths[i]);

    // The GPU sets the pace only if it is seldom idle.
    Account others = steps.account;
    if (others[Cost::kernels] * 3 < others.programs() * 2) others[Cost::kernels] = {};
    steps.cost = others.largest();
    steps.bound = bound_by(steps.cost, steps.account);
    const auto most =
        std::ranges::max_element(spent_, {}, [&](const Spent& each) { return each.in_steps[steps.cost]; });
    if (most != spent_.end() && most->in_steps[steps.cost] > Time(0) && facts_.sites.is_placed(most->example)) {
      steps.place = facts_.sites.place(most->example);
      if (steps.cost != Cost::start_up) steps.within = facts_.sites.origin(most->example).within;
    }
    if (!results.steps || results.steps->total < steps.total) results.steps = std::move(steps);
  }

  const Facts& facts_;
  const Trace& trace_;
  Span loop_, working_{Time::max(), Time::min()};
  std::vector<Spent> spent_;  // by path
};

}  // namespace

void add_breakdown(const Facts& facts, std::size_t process, Results& results) {
  if (!facts.sees(Sight::work_of_calls)) return;
  for (CopySummary& copies : summarize_copies(facts)) {
    copies.process = process;
    results.copies.push_back(std::move(copies));
  }
  if (facts.sees(Sight::all_gpu_work)) Breakdown(facts).add_to(process, results);
}

std::vector<LineTime> lines_of(const std::vector<StackTime>& stacks) {
  std::map<std::tuple<std::string, std::uint32_t, std::string>, LineTime> lines;
  for (const StackTime& stack : stacks) {
    const SourceFrame frame = stack.place.stack.empty() ? SourceFrame() : stack.place.stack.front();
    LineTime& line =
        lines.try_emplace({frame.file, frame.line, frame.function}, LineTime{frame, !stack.place.stack.empty()})
            .first->second;
    line.launches += stack.launches;
    line.gpu += stack.gpu;
    line.idle += stack.idle;
    line.gpu_in_steps += stack.gpu_in_steps;
    line.in_steps += stack.in_steps;
  }
  std::vector<LineTime> sorted;
  sorted.reserve(lines.size());
  for (auto& [key, line] : lines) sorted.push_back(std::move(line));
  std::ranges::stable_sort(sorted, std::greater(), [](const LineTime& line) { return line.gpu + line.idle; });
  return sorted;
}

}  // namespace kerntime
