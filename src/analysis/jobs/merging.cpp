#include "analysis/jobs/merging.hpp"

#include <algorithm>

#include "analysis/jobs/ranks.hpp"
#include "analysis/rules/rule.hpp"
#include "analysis/summaries/wait_reason.hpp"

namespace kerntime {
namespace {

struct Mistake {
  Finding worst;
  std::vector<std::size_t> processes;
  std::size_t count = 0;
  bool certain = true;
  JobTime cost, gain;
};

std::vector<std::size_t> ranks_that_keep(const Finding& finding, const Results& results) {
  std::vector<std::size_t> keepers;
  for (const WaitSummary& wait : results.waits) {
    if (wait.is_explicit && wait.verdict != WaitVerdict::idle && results.processes[wait.process].rank &&
        !std::ranges::binary_search(finding.processes, wait.process) && same_line(wait.place, finding.place)) {
      keepers.push_back(wait.process);
    }
  }
  return keepers;
}

}  // namespace

bool same_line(const Place& a, const Place& b) {
  if (!a.has_line() || !b.has_line()) return a.name == b.name;
  return a.stack[a.key_frame].line == b.stack[b.key_frame].line &&
         a.stack[a.key_frame].file == b.stack[b.key_frame].file;
}

Track track_of(const Program& program, std::size_t process) {
  if (program.trace.rank) return *program.trace.rank;
  return program.sites.packages().communicates() ? -2 - static_cast<Track>(process) : -1;
}

void JobTime::add(Track track, std::optional<Time> time) {
  if (time) by_track_[track] += *time;
}

std::optional<Time> JobTime::total() const {
  std::optional<Time> most;
  for (const auto& [track, time] : by_track_) most = std::max(most.value_or(time), time);
  return most;
}

std::vector<Finding> merge_findings(std::vector<Finding> findings, const std::vector<Track>& tracks) {
  std::vector<Mistake> mistakes;
  for (Finding& finding : findings) {
    // What one process reports twice are two mistakes.
    const auto known = std::ranges::find_if(mistakes, [&](const Mistake& mistake) {
      return mistake.processes.back() != finding.process && same_fault(mistake.worst, finding) &&
             same_line(mistake.worst.place, finding.place);
    });
    Mistake& mistake = known != mistakes.end() ? *known : mistakes.emplace_back();
    mistake.processes.push_back(finding.process);
    mistake.count += finding.count;
    mistake.certain &= finding.certain;
    mistake.cost.add(tracks[finding.process], finding.cost);
    mistake.gain.add(tracks[finding.process], finding.predicted_gain);
    // A warning in any process is one for all.
    const auto is_worse =
        std::pair(mistake.worst.severity, finding.cost) > std::pair(finding.severity, mistake.worst.cost);
    if (mistake.processes.size() == 1 || is_worse) mistake.worst = std::move(finding);
  }
  std::vector<Finding> merged;
  for (Mistake& mistake : mistakes) {
    Finding& finding = merged.emplace_back(std::move(mistake.worst));
    finding.processes = std::move(mistake.processes);
    finding.count = mistake.count;
    finding.certain = mistake.certain;
    finding.cost = mistake.cost.total();
    finding.predicted_gain = mistake.gain.total();
  }
  return merged;
}

void keep_waits_that_a_rank_needs(Results& results) {
  std::erase_if(results.findings, [&](const Finding& finding) {
    if (finding.edit.skipped_waits.empty() || !results.processes[finding.process].rank) return false;
    const std::vector<std::size_t> keepers = ranks_that_keep(finding, results);
    if (keepers.empty()) return false;
    for (WaitSummary& wait : results.waits) {
      if (!std::ranges::binary_search(finding.processes, wait.process) || !same_line(wait.place, finding.place))
        continue;
      wait.verdict = WaitVerdict::sometimes;
      wait.reason = wait_reason(NeededByRanks{ranks_of(results, keepers)});
    }
    // The predictions took it to be gone.
    results.predicted_gain.reset();
    for (TimerSummary& timer : results.timers) {
      if (std::ranges::binary_search(finding.processes, timer.process)) timer.predicted.reset();
    }
    return true;
  });
}

}  // namespace kerntime
