#include <map>

#include "analysis/fixes/remedies.hpp"
#include "analysis/fixes/stakes.hpp"
#include "analysis/rules/shared.hpp"

namespace kerntime::rules {
namespace {

Findings launch_bound(const Facts& facts) {
  std::map<SiteId, LaunchRun> by_site;
  std::map<SiteId, Edit> edits;
  std::map<SiteId, std::vector<Loss>> losses;
  for (const LaunchRun& run : facts.launch_bound_runs) {
    if (!facts.sites.is_placed(run.usual) || facts.sites.origin(run.usual).preparing) continue;
    LaunchRun& all = by_site.try_emplace(facts.sites.site(run.usual), LaunchRun{.usual = run.usual}).first->second;
    all.span.end += run.span.length();
    all.kernels += run.kernels;
    all.launching += run.launching;
    all.gpu_busy += run.gpu_busy;
    all.lost += run.lost;
    all.round_trips += run.round_trips;
    all.round_trip = std::min(all.round_trip, run.round_trip);
    losses[facts.sites.site(run.usual)].push_back({run.span.start, run.span.end, run.lost});
    if (run.round_trips == 0) edits[facts.sites.site(run.usual)].graphed.emplace_back(run.first, run.last);
  }

  Findings findings;
  const Time working = by_site.empty() ? Time(0) : working_time(facts);
  for (const auto& [site, all] : by_site) {
    // A framework sets a model up with bursts of small kernels, which matter only if they are much of all its work.
    if (facts.sites.origin(all.usual).through_framework && all.lost * 10 < working) continue;
    edits[site].remedy = all.round_trips == 0 ? as_graphs(facts, edits[site].graphed) : Remedy();
    findings.push_back({
        .evidence =
            evidence_of(LaunchBound{all.kernels, all.gpu_busy, all.launching, all.span.length(), all.round_trips,
                                    all.round_trips != 0 ? facts.sites.name(all.round_trip, all.usual) : CallName(),
                                    facts.sites.framework(all.usual, all.usual)}),
        .certain = !facts.trace.is_attributed(all.usual),
        .place = facts.sites.place(all.usual),
        .count = all.kernels,
        .cost = all.lost,
        .losses = std::move(losses[site]),
        .edit = std::move(edits[site]),
    });
  }
  return findings;
}

}  // namespace

const Rule LaunchBound::kRule{
    .name = "launch-bound",
    .severity = Severity::warning,
    .title = "Launching sets the pace",
    .meaning =
        "In rows of 20 or more launches that fill a timer or add up to 200, launching sets the pace, and most kernels "
        "start within 1 ms.",
    .help = "Give each launch more work, or capture the launches in a graph.",
    .line = "the most frequent launch",
    .needs = {Sight::gpu_times, Sight::all_gpu_work},
    .on_lost_time = true,
    .find = launch_bound,
};

}  // namespace kerntime::rules
