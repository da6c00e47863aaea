// What the rules of cost_evidence.hpp have in common.
#pragma once

#include <map>
#include <utility>

#include "analysis/rules/shared.hpp"

namespace kerntime::rules {

// What one line lost, where the fix would gain just that.
struct LineLosses {
  CallId example;
  std::size_t count = 0;
  std::vector<Loss> losses;
  std::vector<CallId> calls;  // that a remedy would apply to

  void add(CallId call, Span span, Time lost) {
    example = std::min(example, call);
    if (lost > Time(0)) losses.push_back({span.start, span.end, lost});
  }

  [[nodiscard]] Time sum() const {
    return total(losses, [](const Loss& loss) { return loss.lost; }).value_or(Time(0));
  }

  [[nodiscard]] Finding finding(const Facts& facts, AnyEvidence evidence, Remedy remedy = {}) const {
    return {.evidence = evidence_of(std::move(evidence)),
            .certain = !facts.trace.is_attributed(example),
            .place = facts.sites.place(example),
            .count = count,
            .cost = sum(),
            .losses = losses,
            .edit = {.remedy = std::move(remedy)},
            .predicted_gain = sum()};
  }
};

// The time blocked at each of hidden-sync's sites. Its fix mends their other costs too.
inline std::map<SiteId, Time> hidden_waits_by_site(const Facts& facts) {
  std::map<SiteId, Time> sites;
  for (const StallLine& line : facts.stalls) {
    if (!line.is_hidden_wait()) continue;
    sites.emplace(facts.sites.site(line.stalls.front().call),
                  total(line.stalls, [](const Stall& stall) { return stall.blocked; }).value_or(Time(0)));
  }
  return sites;
}

// Whether a timer's start-up is that of a loop which keeps compiling, and which no warm-up would mend.
bool holds_recompilation(const Facts& facts, const Timer& timer);

}  // namespace kerntime::rules
