#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"

namespace kerntime::rules {

Findings redundant_sync(const Facts& facts) {
  Findings findings;
  for (const WaitLine& line : facts.waits) {
    if (line.advice == Advice::keep) continue;
    const bool move = line.advice == Advice::move_after_loop;
    const auto runs = std::span(line.runs).first(line.runs.size() - (move ? 1 : 0));
    const JudgedWait& example = *std::ranges::find(runs, Purpose::redundant, &JudgedWait::purpose);
    const CallId work = facts.timeline.last_covered_by(example.wait);

    Finding finding{.rule = kRedundantSync,
                    .place = facts.sites.place(example.wait),
                    .count = runs.size(),
                    .cost = total(runs,
                                  [&](const JudgedWait& run) {
                                    return time_lost(facts.trace, facts.timeline, run.wait,
                                                     facts.timeline.last_covered_by(run.wait));
                                  }),
                    .message = move ? "only the last run of this wait protects anything" : "this wait protects nothing",
                    .fix = move ? "move it after the loop." : "remove it."};
    for (const JudgedWait& run : runs) finding.edit.skipped_waits.push_back(run.wait);
    finding.detail =
        work ? fmt::format("It waits for {}. What follows is ordered after that anyway, and {} waits for it too.",
                           facts.sites.name(work, example.wait), cover_in_words(example, facts.sites))
             : "Everything that it could wait for has been waited for already.";
    if (finding.cost) {
      finding.detail += fmt::format(" It cost {}.", *finding.cost > Time(0) ? in_words(*finding.cost) : "no time here");
    }
    if (facts.trace.imported) {
      finding.fix = fmt::format("unless {}the host then reads memory that the GPU writes, {}",
                                facts.trace.covers(Aspect::clock_reads) ? "" : "a timer needs it, or ", finding.fix);
    }
    if (!move && work) finding.fix += " A kernel's error will then be reported by the later wait.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace kerntime::rules
