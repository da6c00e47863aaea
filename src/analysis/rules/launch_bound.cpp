#include <fmt/format.h>

#include <map>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"

namespace kerntime::rules {
namespace {

// A script sets a model up with bursts of small kernels, which matter only if they are much of all that it does.
Time working_time(const Facts& facts) {
  Span all{Time::max(), Time::min()};
  for (const Activity& activity : facts.trace.activities) {
    if (activity.on_gpu()) all = {std::min(all.start, activity.start), std::max(all.end, activity.end)};
  }
  return all.length() - facts.timeline.start_up().within(all) - facts.timeline.probe_cost().within(all);
}

}  // namespace

Findings launch_bound(const Facts& facts) {
  std::map<SiteId, LaunchRun> by_site;
  std::map<SiteId, Edit> edits;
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
    if (run.round_trips == 0) edits[facts.sites.site(run.usual)].graphed.emplace_back(run.first, run.last);
  }

  Findings findings;
  const Time working = by_site.empty() ? Time(0) : working_time(facts);
  for (const auto& [site, all] : by_site) {
    if (facts.sites.is_in_python(all.usual) && all.lost * 10 < working) continue;
    const auto each = [&count = all.kernels](Time time) { return in_words(time / static_cast<Time::rep>(count)); };
    findings.push_back({
        .rule = kLaunchBound,
        .certain = !facts.trace.is_attributed(all.usual),
        .place = facts.sites.place(all.usual),
        .count = all.kernels,
        .cost = all.lost,
        .message = "launching these kernels takes longer than running them",
        .detail = fmt::format(
            "Each of {} ran for {} but took {} to launch, recording included. The GPU was busy {} of the time.",
            counted(all.kernels, "kernel"), each(all.gpu_busy), each(all.launching),
            percent(all.gpu_busy, all.span.length())),
        .fix = std::string(spelling_for(facts, all.usual, all.usual).launch_less),
        .edit = std::move(edits[site]),
    });
    if (all.round_trips == 0) continue;
    findings.back().detail +=
        fmt::format(" The loop also waits {} for a few bytes, in {}.", counted(all.round_trips, "time"),
                    facts.sites.name(all.round_trip, all.usual));
    findings.back().fix =
        "make the loop's decisions on the GPU, or read back only every few rounds. Then " + findings.back().fix;
  }
  return findings;
}

}  // namespace kerntime::rules
