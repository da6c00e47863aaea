#include <map>
#include <utility>

#include "analysis/rules/shared.hpp"
#include "analysis/waits/races.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

using By = MissingSync::By;

By maker_of(const Call& access) {
  if (access.kind == CallKind::host_access) return By::host;
  if (is_launch(access)) return By::kernel;
  return access.kind == CallKind::copy ? By::copy : By::memset;
}

// By how much the later of the two began before the earlier had ended.
std::optional<Time> overlap_of(const Facts& facts, CallId access, CallId other, By by) {
  const std::optional<Span> first = facts.timeline.on_gpu(std::min(access, other));
  const std::optional<Span> second =
      by != By::host ? facts.timeline.on_gpu(std::max(access, other)) : span_of(facts.trace.calls[access]);
  return first && second && second->start < first->end ? std::optional(first->end - second->start) : std::nullopt;
}

Finding race_finding(const Facts& facts, const Race& race) {
  const CallId access = race.access.call;
  const CallId other = race.other.call;
  const By by = maker_of(facts.trace.calls[access]);
  const MissingSync found{.by = by,
                          .writes = race.access.writes,
                          .other = facts.sites.name(other, access),
                          .other_is_kernel = is_launch(facts.trace.calls[other]),
                          .other_writes = race.other.writes,
                          .other_is_first = other < access,
                          .other_is_staged = is_staged_upload(facts.trace, facts.trace.calls[other]),
                          .bytes = race.bytes,
                          .too_soon = overlap_of(facts, access, other, by),
                          .framework = facts.sites.framework(access, other)};
  return {.evidence = evidence_of(found),
          .certain = race.bytes != 0 || (!found.other_is_kernel && by != By::kernel),
          .place = facts.sites.place(access)};
}

Findings missing_sync(const Facts& facts) {
  Findings findings;
  std::map<PositionId, std::pair<std::size_t, CallId>> seen;  // the finding, and its latest access
  for (const Race& race : find_races(facts)) {
    const CallId access = race.access.call;
    if (!facts.sites.is_placed(access)) continue;
    const auto [entry, added] =
        seen.try_emplace(facts.sites.position(facts.sites.origin(access).frames.front()), findings.size(), access);
    if (added) findings.push_back(race_finding(facts, race));
    if (std::exchange(entry->second.second, access) != access) ++findings[entry->second.first].count;
  }
  return findings;
}

}  // namespace

const Rule MissingSync::kRule{
    .name = "missing-sync",
    .severity = Severity::error,
    .title = "Memory is used while GPU work may use it",
    .meaning =
        "A copy, a memset, or under --watch-memory a kernel or the host, uses memory that unordered GPU work also "
        "uses, and one of them writes.",
    .help = "Wait for that work first, or order the two with an event.",
    .line = "the access",
    .needs = {Sight::addresses, Sight::whole_order},
    .find = missing_sync,
};

}  // namespace kerntime::rules
