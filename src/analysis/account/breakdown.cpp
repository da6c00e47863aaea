#include "analysis/account/breakdown.hpp"

#include <algorithm>
#include <map>

#include "analysis/account/ledger.hpp"
#include "analysis/account/slow_line.hpp"
#include "analysis/notes.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kMostStepsCounted = 100, kFewestForDrift = 12, kMostLengthsKept = 10'000;
constexpr Time kLeastHostWorkToSample = std::chrono::milliseconds(100);

// What was spent under one call stack.
struct Spent {
  CallId example, forward;
  std::size_t launches = 0;
  Time gpu{}, idle{};
  Account in_steps, in_spikes;      // the second is part of the first
  Time on_host{};                   // of `idle`
  std::vector<HostSample> samples;  // taken in that time
};

// Hands out `time` by the samples' weights. If they stand for less than half of it, they are of a few long pauses among
// short ones, and get only their own time.
template <class Give>
void share_out(Time time, std::span<const HostSample> samples, Give give) {
  Time sampled{};
  for (const HostSample& sample : samples) sampled += sample.stands_for;
  if (sampled <= Time(0)) return;
  const double scale = sampled < time / 2 ? 1 : share_of(time, sampled);
  for (const HostSample& sample : samples) give(sample, std::chrono::floor<Time>(sample.stands_for * scale));
}

class Breakdown {
 public:
  explicit Breakdown(const Facts& facts) : facts_(facts), trace_(facts.trace), loop_(facts.steps.span()) {
    for (const Span& step : facts.steps.steady) {
      if (is_spike(step.length())) spikes_.add(step);
    }
    for (const Activity& work : trace_.activities) {
      if (!work.on_gpu()) continue;
      working_ = {std::min(working_.start, work.start), std::max(working_.end, work.end)};
      if (!work.call) continue;
      Spent& spent = spent_on_work_of(work.call);
      spent.gpu += work.end - work.start;
      const bool is_copy = work.kind == ActivityKind::copy || work.kind == ActivityKind::memset;
      const Span in_loop = common_part(loop_, {work.start, work.end});
      const Time stalled = is_copy ? Time(0) : facts.timeline.page_faults().within(in_loop);
      spent.in_steps[is_copy ? Cost::copies : Cost::kernels] += in_loop.length() - stalled;
      spent.in_steps[Cost::migration] += stalled;
      spent.in_spikes[is_copy ? Cost::copies : Cost::kernels] += spikes_.within(in_loop);
    }
    for (const CallId id : ids(trace_.calls)) {
      if (is_launch(trace_.calls[id]) && is_work(trace_, trace_.calls[id])) ++spent_on_work_of(id).launches;
    }
  }

  void add_to(std::size_t process, Results& results) {
    if (working_.end <= working_.start) return;
    std::vector<Span> spans = typical_;
    spans.push_back(working_);
    const std::span timers(std::ranges::lower_bound(results.timers, process, {}, &TimerSummary::process),
                           std::ranges::upper_bound(results.timers, process, {}, &TimerSummary::process));
    for (const TimerSummary& timer : timers) spans.push_back({timer.typical_run.first, timer.typical_run.second});
    const std::vector<Account> accounts =
        accounts_of(facts_, facts_.timeline, facts_.recorder_cost, spans, [&](Span idle, Cost cost, CallId call) {
          if (call) add_idle(idle, cost, call);
        });

    auto account = accounts.begin();
    Account of_steps;
    for (std::size_t i = 0; i < typical_.size(); ++i) of_steps += *account++;
    if (!typical_.empty()) add_steps(of_steps, process, results);
    results.processes[process].account = *account;
    if (const Notice* refused = trace_.notice(NoticeKind::sampling_refused);
        refused != nullptr && (*account)[Cost::host] >= std::max(account->total() / 10, kLeastHostWorkToSample))
      add_note(results, {NoteKind::sampling_refused, {std::string(trace_.text(refused->text))}});
    results.account = results.account.value_or(Account()) += *account++;
    for (TimerSummary& timer : timers) {
      const Span run{timer.typical_run.first, timer.typical_run.second};
      if (timer.reading > Time(0) && facts_.timeline.has_gpu_times(run))
        timer.account = account->scaled_to(*timer.reading);
      ++account;
    }
    add_stacks(process, results);
  }

 private:
  static Time within(Span outer, Span span) { return common_part(outer, span).length(); }

  Spent& spent_under(CallId call) {
    const TrailId trail = facts_.sites.trail(call);
    if (trail >= by_trail_.end_id()) by_trail_.resize(trail.index() + 1);
    if (!by_trail_[trail]) by_trail_[trail] = spent_.add({call});
    return spent_[by_trail_[trail]];
  }

  // The work of a backward pass goes to its forward line. The host's time stays where the host was.
  Spent& spent_on_work_of(CallId call) {
    const CallId forward = trace_.forward_of(call);
    if (!forward) return spent_under(call);
    Id<Spent>& id = of_backward_[{facts_.sites.trail(call), facts_.sites.trail(forward)}];
    if (!id) id = spent_.add({call, forward});
    return spent_[id];
  }

  // The call of the path with most of this cost in the usual steps, if any has some.
  [[nodiscard]] CallId costliest_in_steps(Cost cost) const {
    std::map<PathId, std::pair<Time, CallId>> paths;
    for (const Spent& spent : spent_) {
      const CallId call = spent.forward ? spent.forward : spent.example;
      paths.try_emplace(facts_.sites.path(call), Time(0), call).first->second.first +=
          spent.in_steps[cost] - spent.in_spikes[cost];
    }
    const auto most = std::ranges::max_element(paths, {}, [](const auto& each) { return each.second.first; });
    return most != paths.end() && most->second.first > Time(0) ? most->second.second : CallId();
  }

  // These come in order of time.
  void add_idle(Span idle, Cost cost, CallId call) {
    Spent& spent = spent_under(call);
    if (cost != Cost::recorder) spent.idle += within(working_, idle);
    spent.in_steps[cost] += within(loop_, idle);
    spent.in_spikes[cost] += spikes_.within(idle);
    if (cost != Cost::host) return;
    spent.on_host += within(working_, idle);
    for (; next_sample_ != trace_.samples.end() && next_sample_->time < idle.end; ++next_sample_) {
      if (next_sample_->time >= idle.start && next_sample_->thread == trace_.calls[call].thread)
        spent.samples.push_back(*next_sample_);
    }
  }

  [[nodiscard]] std::span<const HostSample> samples_in_loop(const Spent& spent) const {
    const auto from = [&](Time time) { return std::ranges::lower_bound(spent.samples, time, {}, &HostSample::time); };
    return {from(loop_.start), from(std::max(loop_.start, loop_.end))};
  }

  [[nodiscard]] StackTime stack_of(const Spent& spent, std::size_t process) const {
    const Sites& sites = facts_.sites;
    const Origin& origin = sites.origin(spent.forward ? spent.forward : spent.example);
    const Account& costs = spent.in_steps;
    StackTime stack{sites.place(spent.example),
                    origin.within,
                    !origin.direct,
                    spent.launches,
                    spent.gpu,
                    spent.idle,
                    costs[Cost::kernels] + costs[Cost::copies] + costs[Cost::migration],
                    costs.programs(),
                    process};
    if (!origin.within.empty() && origin.package_frame) stack.package = sites.installed_frame(origin.package_frame);
    stack.modules = origin.modules;
    stack.is_backward = static_cast<bool>(spent.forward);
    if (spent.forward) stack.place.stack = sites.place(spent.forward).stack;
    return stack;
  }

  // Host work goes to the stacks that samples saw, and what remains to the call after it.
  void add_stacks(std::size_t process, Results& results) const {
    std::map<HostPlaceId, StackTime> sampled;
    for (const Spent& spent : spent_) {
      if (spent.launches == 0 && spent.gpu + spent.idle == Time(0)) continue;
      StackTime stack = stack_of(spent, process);
      const auto mover = [&](Time StackTime::*field) {
        return [&, field](const HostSample& sample, Time time) {
          if (const HostPlaceId place = facts_.host_places.of(sample))
            sampled[place].*field += time, stack.*field -= time;
        };
      };
      share_out(spent.on_host, spent.samples, mover(&StackTime::idle));
      share_out(spent.in_steps[Cost::host], samples_in_loop(spent), mover(&StackTime::in_steps));
      results.stacks.push_back(std::move(stack));
    }
    for (auto& [id, stack] : sampled) {
      stack.place = facts_.host_places[id].place;
      stack.package = facts_.host_places[id].package;
      stack.within = function_in_file(stack.package);
      stack.process = process;
      results.stacks.push_back(std::move(stack));
    }
  }

  void find_slow_line(CallId next, StepSummary& steps) const {
    std::vector<HostSample> samples;
    Time lost{};
    for (const Spent& spent : spent_) {
      std::ranges::copy_if(samples_in_loop(spent), std::back_inserter(samples),
                           [&](const HostSample& sample) { return !spikes_.contains(sample.time); });
      lost += spent.in_steps[Cost::host] - spent.in_spikes[Cost::host];
    }
    if (const std::optional<SlowLine> line = slow_line(facts_, samples, lost, next)) {
      steps.place = line->place;
      steps.within = line->within;
      steps.is_sampled = true;
    }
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

  [[nodiscard]] bool is_spike(Time step) const { return step > 2 * typical_.back().length(); }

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

  void add_steps(const Account& sum, std::size_t process, Results& results) const {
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
      if (is_spike(length)) ++steps.spikes, steps.in_spikes += length - steps.median;
    }
    if (const std::size_t third = lengths.size() / 3; lengths.size() >= kFewestForDrift)
      steps.drift = median_of(std::span(lengths).last(third)) - median_of(std::span(lengths).first(third));
    const std::size_t stride = lengths.size() / kMostLengthsKept + 1;
    for (std::size_t i = 0; i < lengths.size(); i += stride) steps.lengths.push_back(lengths[i]);

    // The GPU sets the pace only if it is seldom idle.
    Account others = steps.account;
    if (others[Cost::kernels] * 3 < others.programs() * 2) others[Cost::kernels] = {};
    // The host's own page faults leave no record, and look like its work.
    if (others[Cost::migration] * 2 >= others[Cost::host]) others[Cost::host] = {};
    steps.cost = others.largest();
    steps.bound = bound_by(steps.cost, steps.account);
    if (const CallId most = costliest_in_steps(steps.cost); most && facts_.sites.is_placed(most)) {
      steps.place = facts_.sites.place(most);
      if (steps.cost != Cost::start_up) steps.within = facts_.sites.origin(most).within;
      if (steps.cost == Cost::host) find_slow_line(most, steps);
    }
    if (!results.steps || results.steps->total < steps.total) results.steps = std::move(steps);
  }

  const Facts& facts_;
  const Trace& trace_;
  Span loop_, working_{Time::max(), Time::min()};
  std::vector<Span> typical_ = typical_steps();
  Spans spikes_;
  Table<Spent> spent_;
  Table<Trail, Id<Spent>> by_trail_;
  std::map<std::pair<TrailId, TrailId>, Id<Spent>> of_backward_;
  Table<HostSample>::const_iterator next_sample_ = trace_.samples.begin();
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

}  // namespace kerntime
