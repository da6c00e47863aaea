#include "analysis/rules/shared.hpp"

namespace kerntime::rules {
namespace {

Findings redundant_sync(const Facts& facts) {
  Findings findings;
  for (const WaitLine& line : facts.waits) {
    if (line.advice == Advice::keep) continue;
    const bool move = line.advice == Advice::move_after_loop;
    const auto runs = std::span(line.runs).first(line.runs.size() - (move ? 1 : 0));
    const JudgedWait& example = *std::ranges::find(runs, Purpose::redundant, &JudgedWait::purpose);
    const CallId work = facts.timeline.last_covered_by(example.wait);
    Finding finding{.place = facts.sites.place(example.wait), .count = runs.size()};
    for (const JudgedWait& run : runs) {
      finding.edit.skipped_waits.push_back(run.wait);
      add_wait(facts, run.wait, facts.timeline.last_covered_by(run.wait), finding);
    }
    finding.evidence = evidence_of(RedundantSync{.last_is_needed = move,
                                                 .work = work ? facts.sites.name(work, example.wait) : CallName(),
                                                 .cover = name_of_cover(example, facts.sites),
                                                 .cost = finding.cost,
                                                 .timers_unseen = !facts.sees(Sight::clock_reads),
                                                 .accesses_unseen = !facts.sees(Sight::addresses)});
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

const Rule RedundantSync::kRule{
    .name = "redundant-sync",
    .severity = Severity::warning,
    .title = "A wait protects nothing",
    .meaning = "A wait in the program's own code protects nothing, and a later wait or blocking copy covers its work.",
    .help = "Remove it, or move it after the loop, so that the host can run ahead of the GPU.",
    .line = "the wait",
    .needs = {Sight::whole_order},
    .on_lost_time = true,
    .assumes_no_messages = true,
    .find = redundant_sync,
};

}  // namespace kerntime::rules
