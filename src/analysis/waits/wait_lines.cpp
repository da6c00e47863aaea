#include <algorithm>
#include <unordered_map>

#include "analysis/waits/waits.hpp"

namespace kerntime {
namespace {

bool is_redundant(const JudgedWait& run) { return run.purpose == Purpose::redundant; }

bool may_all_go(const std::vector<JudgedWait>& runs) {
  return std::ranges::all_of(runs, may_go, &JudgedWait::purpose) && std::ranges::any_of(runs, is_redundant);
}

// Whether it is in one loop, in which each run is covered by the next.
bool only_last_is_needed(const std::vector<JudgedWait>& runs, const Sites& sites) {
  const PathId path = sites.path(runs.back().wait);
  const bool each_by_the_next = std::all_of(runs.begin(), runs.end() - 1, [&](const JudgedWait& run) {
    return is_redundant(run) && sites.path(run.wait) == path && sites.path(run.because) == path;
  });
  return runs.size() > 1 && each_by_the_next && !may_go(runs.back().purpose) && !is_unjudged(runs.back().purpose);
}

// A wait that is itself to be removed is no reason to remove another, so each names the cover that will remain.
void name_lasting_covers(std::vector<WaitLine>& lines) {
  std::vector<std::pair<JudgedWait*, bool>> runs;  // and whether it goes
  for (WaitLine& line : lines) {
    for (JudgedWait& run : line.runs) {
      if (is_redundant(run)) runs.emplace_back(&run, line.advice == Advice::remove);
    }
  }
  const auto wait_of = [](const auto& run) { return run.first->wait; };
  std::ranges::sort(runs, std::greater(), wait_of);
  for (const auto& [run, goes] : runs) {
    const auto cover = std::ranges::lower_bound(runs, run->because, std::greater(), wait_of);
    if (cover != runs.end() && wait_of(*cover) == run->because && cover->second) run->because = cover->first->because;
  }
}

}  // namespace

CallName name_of_cover(const JudgedWait& run, const Sites& sites) {
  return sites.site(run.because) == sites.site(run.wait) ? CallName() : sites.name(run.because, run.wait);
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
    if (may_all_go(line.runs)) line.advice = Advice::remove;
  }
  name_lasting_covers(lines);
  for (WaitLine& line : lines) {
    if (only_last_is_needed(line.runs, sites)) line.advice = Advice::move_after_loop;
  }
  return lines;
}

}  // namespace kerntime
