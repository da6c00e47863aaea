#include <fmt/format.h>

#include <map>
#include <utility>

#include "analysis/rules/rules.hpp"
#include "analysis/waits/races.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

// "add (launched at line 3) may write the same memory"
std::string other_in_words(const Facts& facts, const Race& race) {
  const bool kernel = is_launch(facts.trace.calls[race.other.call]);
  return fmt::format("{} {}{}{} the same memory", capitalized(facts.sites.name(race.other.call, race.access.call)),
                     kernel ? "may " : "", race.other.writes ? "write" : "read", kernel ? "" : "s");
}

void explain_copy(const Facts& facts, const Race& race, Finding& finding) {
  const CallId copy = race.access.call;
  const CallId other = race.other.call;
  finding.message = race.access.writes ? "this copy overwrites memory that unordered GPU work uses"
                                       : "this copy reads memory that unordered GPU work writes";
  finding.detail = other_in_words(facts, race) + " on another stream, and nothing orders the two.";
  const Spelling& words = spelling_for(facts, copy, other);
  finding.fix =
      fmt::format("use one stream for both, or make {} wait with {} and {}.",
                  copy > other ? "this copy's stream" : "that stream", words.record_event, words.join_streams);
  const std::optional<Span> first = facts.timeline.on_gpu(std::min(copy, other));
  const std::optional<Span> second = facts.timeline.on_gpu(std::max(copy, other));
  if (first && second && second->start < first->end) {
    finding.detail +=
        fmt::format(" In this run, the later one started {} too soon.", in_words(first->end - second->start));
  }
}

void explain_host(const Facts& facts, const Race& race, Finding& finding) {
  finding.message = race.access.writes ? "the host overwrites memory that the GPU may still be using"
                                       : "the host reads memory that the GPU may still be writing";
  finding.detail = other_in_words(facts, race) + ", and nothing has waited for it.";
  finding.fix = fmt::format("wait for that work before this line, with {}{}.",
                            facts.sites.is_in_python(race.access.call) ? "" : "cudaStreamSynchronize() or ",
                            spelling_for(facts, race.access.call, race.other.call).wait_for_all);
  const Time accessed = facts.trace.calls[race.access.call].enter;
  if (const std::optional<Span> gpu = facts.timeline.on_gpu(race.other.call); gpu && accessed < gpu->end) {
    finding.detail += fmt::format(" In this run, the access came {} too soon.", in_words(gpu->end - accessed));
  }
}

}  // namespace

Findings missing_sync(const Facts& facts) {
  Findings findings;
  std::map<PositionId, std::pair<std::size_t, CallId>> seen;  // the finding, and its latest access
  for (const Race& race : find_races(facts)) {
    const CallId access = race.access.call;
    if (!facts.sites.is_placed(access)) continue;
    const auto [entry, added] =
        seen.try_emplace(facts.sites.position(facts.sites.origin(access).frames.front()), findings.size(), access);
    if (added) {
      findings.push_back({.rule = kMissingSync,
                          .certain = !is_launch(facts.trace.calls[race.other.call]),
                          .place = facts.sites.place(access)});
      (facts.trace.calls[access].kind == CallKind::copy ? explain_copy : explain_host)(facts, race, findings.back());
    }
    if (std::exchange(entry->second.second, access) != access) ++findings[entry->second.first].count;
  }
  return findings;
}

}  // namespace kerntime::rules
