#include <algorithm>
#include <unordered_map>

#include "analysis/waits/waits.hpp"

namespace kerntime {
namespace {

Advice advice_for(const std::vector<JudgedWait>& runs, const Sites& sites) {
  const auto is_redundant = [](const JudgedWait& run) { return run.purpose == Purpose::redundant; };
  if (std::ranges::all_of(runs, may_go, &JudgedWait::purpose)) {
    return std::ranges::any_of(runs, is_redundant) ? Advice::remove : Advice::keep;
  }
  const PathId path = sites.path(runs.back().wait);
  const bool each_by_the_next = std::all_of(runs.begin(), runs.end() - 1, [&](const JudgedWait& run) {
    return is_redundant(run) && sites.path(run.wait) == path && sites.path(run.because) == path;
  });
  return runs.size() > 1 && each_by_the_next && !is_unjudged(runs.back().purpose) ? Advice::move_after_loop
                                                                                  : Advice::keep;
}

// A wait that is itself to be removed is no reason to remove another, so each names the cover that will remain.
void name_lasting_covers(std::vector<WaitLine>& lines) {
  std::vector<JudgedWait*> going;
  for (WaitLine& line : lines) {
    for (JudgedWait& run : line.runs) {
      if (line.advice == Advice::remove && run.purpose == Purpose::redundant) going.push_back(&run);
    }
  }
  std::ranges::sort(going, std::greater(), &JudgedWait::wait);
  for (JudgedWait* run : going) {
    const auto cover = std::ranges::lower_bound(going, run->because, std::greater(), &JudgedWait::wait);
    if (cover != going.end() && (*cover)->wait == run->because) run->because = (*cover)->because;
  }
}

}  // namespace

std::string name_of_cover(const JudgedWait& run, const Sites& sites) {
  return sites.site(run.because) == sites.site(run.wait) ? "" : sites.name(run.because, run.wait);
}

std::vector<WaitLine> by_line(const std::vector<JudgedWait>& waits, const Sites& sites) {
  std::vector<WaitLine> lines;
  std::unordered_map<SiteId, std::size_t> index;
  for (const JudgedWait& wait : waits) {
    const auto [entry, added] = index.try_emplace(sites.site(wait.wait), lines.size());
    if (added) lines.emplace_back();
    lines[entry->second].runs.push_back(wait);
  }
  for (WaitLine& line : lines) {
    // A loop's other runs speak for one that the start of a window cut off from its work.
    if (std::ranges::count(line.runs, Purpose::before_window, &JudgedWait::purpose) * 4 <= std::ssize(line.runs)) {
      std::erase_if(line.runs, [](const JudgedWait& run) { return run.purpose == Purpose::before_window; });
    }
    line.advice = advice_for(line.runs, sites);
  }
  name_lasting_covers(lines);
  return lines;
}

}  // namespace kerntime
