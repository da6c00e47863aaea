#include "analysis/fixes/stakes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/fixes/what_if.hpp"
#include "analysis/rules/rule.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

Time scaled(Time time, double share) { return std::chrono::round<Time>(time * share); }

// The share of a finding's losses that falls in `spans`. Runs that lost nothing count alike.
double share_in(const Spans& spans, const Finding& finding) {
  double inside = 0;
  double all = 0;
  for (const Loss& loss : finding.losses) {
    const Span span{loss.from, std::max(loss.until, loss.from + Time(1))};
    const auto weight = static_cast<double>(loss.lost.count() + 1);
    inside += weight * static_cast<double>(spans.within(span).count()) / static_cast<double>(span.length().count());
    all += weight;
  }
  return all > 0 ? inside / all : 0;
}

Span working_span(const Facts& facts) {
  Span all{Time::max(), Time::min()};
  for (const CallId id : ids(facts.trace.calls)) {
    const Call& call = facts.trace.calls[id];
    if (!is_work(facts.trace, call) && !facts.timeline.last_covered_by(id)) continue;
    all = {std::min(all.start, call.enter), std::max(all.end, facts.timeline.on_gpu(id).value_or(span_of(call)).end)};
  }
  return all.start <= all.end ? all : Span();
}

Time without_one_offs(const Timeline& timeline, Span span) {
  return span.length() - timeline.start_up().within(span) - timeline.probe_cost().within(span);
}

// A part of the run that a gain can be a share of.
struct Period {
  Span hull;
  Spans spans;
  Time length{};
  bool is_timer = false, times_work = false;
};

// The run but for its set-up, which is the GPU's idle time before the first call from each stack: reading a file,
// building a model, compiling. A gain there happens once, and counts only against the whole run.
Period steady_state(const Facts& facts, const Period& run) {
  Period steady{.hull = run.hull, .length = run.length};
  Table<Stack, char> seen(facts.trace.stacks.size());
  Spans first_times;
  Time previous = run.hull.start;
  for (const Call& call : facts.trace.calls) {
    // What runs during a wait is no set-up, though the program may wait only once.
    const Span since{previous, std::min(is_wait(facts.trace, call) ? call.enter : call.exit, run.hull.end)};
    if (call.stack && std::exchange(seen[call.stack], 1) == 0 && since.length() > Time(0)) {
      first_times.add(since);
      steady.length -= std::max(facts.timeline.idle(since) - facts.timeline.start_up().within(since), Time(0));
    }
    previous = std::max(previous, call.exit);
  }
  steady.spans = run.spans.without(first_times);
  return steady;
}

// The whole run, its steady state, and each timer with all its runs.
std::vector<Period> periods_of(const Facts& facts) {
  const Span span = working_span(facts);
  std::vector<Period> periods = {{span, united({span}), without_one_offs(facts.timeline, span)}};
  periods.push_back(steady_state(facts, periods.front()));
  std::map<std::pair<PathId, PathId>, std::tuple<std::vector<Span>, Time, bool>> timers;
  for (const Timer& timer : facts.timers) {
    if (!timer.start || !timer.stop) continue;
    auto& [runs, length, times_work] = timers[{facts.sites.path(timer.start), facts.sites.path(timer.stop)}];
    runs.push_back({facts.trace.calls[timer.start].enter, facts.trace.calls[timer.stop].exit});
    length += timer.true_length(facts.trace) - timer.start_up;
    times_work |= static_cast<bool>(timer.first_work);
  }
  for (const auto& [ends, timer] : timers) {
    const auto& [runs, length, times_work] = timer;
    const Span hull{std::ranges::min(runs, {}, &Span::start).start, std::ranges::max(runs, {}, &Span::end).end};
    periods.push_back({hull, united(runs), length, true, times_work});
  }
  return periods;
}

// The period that `gain` changes most, taking it to arise where the finding's losses do.
Stake stake_of(std::span<const Period> periods, const Finding& finding, Time gain) {
  Stake best{gain, std::max(periods.front().length, gain)};
  if (gain < kLeastGain || finding.losses.empty()) return best;
  const Span hull{finding.losses.front().from, finding.losses.back().until};
  for (const Period& period : periods.subspan(1)) {
    if (period.hull.end < hull.start || hull.end < period.hull.start) continue;
    const Time inside = scaled(gain, share_in(period.spans, finding));
    const Stake stake{inside, std::max(period.length, inside), period.is_timer};
    if (inside >= kLeastGain && share_of(stake) > share_of(best)) best = stake;
  }
  return best;
}

// Where nothing is predicted, the time that was lost stands in for the gain.
void weigh(std::span<const Period> periods, Finding& finding) {
  if (!std::ranges::is_sorted(finding.losses, {}, &Loss::from)) std::ranges::sort(finding.losses, {}, &Loss::from);
  Time lost{};
  for (const Loss& loss : finding.losses) lost += loss.lost;
  finding.stake = stake_of(periods, finding, finding.predicted_gain.value_or(lost));
  const Stake& stake = *finding.stake;
  const bool may_be_chance = finding.count == 1 && !stake.of_timer && stake.gain < kLeastSingleGain;
  if (may_be_chance || !matters(stake.gain, stake.whole)) finding.severity = Severity::note;
}

// A program that times its GPU work has said what matters to it. The rest may be a harness, or a check of the result.
bool is_large(std::span<const Period> periods, const Finding& finding) {
  constexpr int kLeastPart = 10;
  const bool has_timers = std::ranges::any_of(periods, &Period::times_work);
  return std::ranges::any_of(periods.subspan(1), [&](const Period& period) {
    if (has_timers ? !period.times_work : period.is_timer) return false;
    const Time gain = finding.predicted_gain.value_or(finding.cost.value_or(Time(0)));
    const Time inside = scaled(gain, share_in(period.spans, finding));
    return inside >= kLeastGain && inside * kLeastPart >= period.length;
  });
}

Prediction predict_and_weigh(const Facts& facts, std::span<const Period> periods, std::vector<Finding*> findings) {
  constexpr std::size_t kMostCallsSimulated = 200'000'000;  // a few seconds
  std::size_t simulations_left = kMostCallsSimulated / facts.trace.calls.size() + 1;
  std::ranges::stable_sort(findings, std::greater(), &Finding::cost);
  std::vector<const Edit*> edits;
  for (const Finding* finding : findings) {
    if (finding->edit.saves_time()) edits.push_back(&finding->edit);
  }
  const std::optional<WhatIf> what_if = edits.empty() ? std::nullopt : std::make_optional<WhatIf>(facts);
  Prediction together = what_if ? what_if->predict(edits) : Prediction();
  const auto may_simulate = [&](const Finding& finding) {
    return together.gain && finding.edit.saves_time() && simulations_left != 0 && simulations_left-- != 0;
  };
  Time of_notes{};
  Time of_largest{};
  for (Finding* finding : findings) {
    if (may_simulate(*finding)) {
      const Time gain = *(edits.size() == 1 ? together.gain : what_if->gain(std::array{&std::as_const(finding->edit)}));
      // A gain just above the cost is the same figure, found in another way.
      const Time cost = finding->cost.value_or(gain);
      finding->predicted_gain = gain > cost + cost * kLeastPercent / 100 ? gain : std::min(gain, cost);
      if (edits.size() == 1) together.gain = finding->predicted_gain;
    }
    weigh(periods, *finding);
    const Time gain = finding->predicted_gain.value_or(Time(0));
    is_minor(*finding) ? of_notes += gain : of_largest = std::max(of_largest, gain);
  }
  // Of two waits in a row, either takes the other's place. Each is then worth what it adds to the other fixes.
  if (together.gain < of_notes + of_largest + kLeastGain) return together;
  for (Finding* finding : findings) {
    if (!is_minor(*finding) || !may_simulate(*finding)) continue;
    std::vector<const Edit*> others = edits;
    std::erase(others, &finding->edit);
    Stake stake = stake_of(periods, *finding, *together.gain - *what_if->gain(others));
    if (!matters(stake.gain, stake.whole)) continue;
    stake.with_others = true;
    finding->stake = stake;
    finding->severity = finding->rule->severity;
  }
  return together;
}

std::vector<Finding*> on_lost_time(std::vector<Finding>& findings) {
  std::vector<Finding*> found;
  for (Finding& finding : findings) {
    if (finding.rule->on_lost_time) found.push_back(&finding);
  }
  return found;
}

}  // namespace

Time working_time(const Facts& facts) { return without_one_offs(facts.timeline, working_span(facts)); }

Prediction weigh_fixes(const Facts& facts, std::vector<Finding>& findings, std::vector<Finding>& suppressed) {
  if (on_lost_time(findings).empty() && on_lost_time(suppressed).empty()) return {};
  const std::vector<Period> periods = periods_of(facts);
  for (std::vector<Finding>* list : {&findings, &suppressed})
    std::erase_if(*list, [&](const Finding& each) { return each.rule->only_if_large && !is_large(periods, each); });
  Prediction together = predict_and_weigh(facts, periods, on_lost_time(findings));
  for (Finding* finding : on_lost_time(suppressed)) weigh(periods, *finding);

  // The simulation knows nothing of these fixes, so it cannot say what all would gain together.
  const auto is_beyond_simulation = [](const Finding& finding) { return finding.rule->only_if_large; };
  const auto beyond = std::ranges::find_if(findings, is_beyond_simulation);
  if (beyond == findings.end()) return together;
  const bool is_alone = !together.gain && std::ranges::count_if(findings, is_beyond_simulation) == 1;
  return {.gain = is_alone ? beyond->predicted_gain : std::nullopt};
}

// The list of rules has the more exact ones first.
std::vector<Finding> take_repeated_losses(std::vector<Finding>& findings, const std::vector<Finding>& suppressed) {
  std::vector<Finding> repeated;
  if (findings.size() + suppressed.size() < 2) return repeated;
  std::vector<Span> claimed;
  for (const Rule* rule : all_rules()) {
    if (!rule->on_lost_time) continue;
    const bool has_any = std::ranges::count(findings, rule, &Finding::rule) != 0;
    const Spans earlier = has_any ? united(claimed) : Spans();
    move_if(findings, repeated, [&](const Finding& finding) {
      const double own = finding.rule == rule ? 1 - share_in(earlier, finding) : 1;
      return own < 0.5 && !matters(scaled(finding.stake->gain, own), finding.stake->whole);
    });
    for (const auto* list : {&std::as_const(findings), &suppressed}) {
      for (const Finding& finding : *list) {
        const bool may_be_withdrawn =
            finding.among_processes && !finding.edit.skipped_waits.empty();  // for another rank
        if (finding.rule != rule || is_minor(finding) || may_be_withdrawn) continue;
        for (const Loss& loss : finding.losses) claimed.push_back({loss.from, loss.until});
      }
    }
  }
  return repeated;
}

}  // namespace kerntime
