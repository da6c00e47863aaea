#include "analysis/jobs/ranks.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/jobs/launcher.hpp"
#include "analysis/summaries/summaries.hpp"
#include "base/words.hpp"

namespace kerntime {
namespace {

using Runs = std::vector<std::pair<std::int32_t, std::int32_t>>;

std::string runs_in_words(const Runs& runs) {
  constexpr std::size_t kMostRuns = 8;
  std::vector<std::string> parts;
  std::size_t others = 0;
  for (const auto& [first, last] : runs) {
    if (parts.size() == kMostRuns) {
      others += static_cast<std::size_t>(last - first) + 1;
    } else {
      parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
  }
  const bool one = runs.size() == 1 && runs.front().first == runs.front().second;
  return fmt::format("{} {}{}", one ? "rank" : "ranks", fmt::join(parts, ", "),
                     others != 0 ? fmt::format(" and {} more", with_commas(others)) : "");
}

Runs absent_from(const std::set<std::int32_t>& present, std::int32_t size) {
  Runs runs;
  std::int64_t next = 0;
  for (const std::int32_t rank : present) {
    if (rank > next) runs.emplace_back(next, rank - 1);
    next = std::max(next, std::int64_t{rank} + 1);
  }
  if (next < size) runs.emplace_back(next, size - 1);
  return runs;
}

void tell_apart(std::vector<ProcessSummary>& processes) {
  std::map<std::string, std::size_t> uses;
  for (const ProcessSummary& process : processes) ++uses[process.name];
  for (ProcessSummary& process : processes) {
    if (process.rank && process.pid != 0 && uses[process.name] > 1)
      process.name += fmt::format(" (pid {})", process.pid);
  }
}

void note_repeats(const std::map<std::int32_t, std::size_t>& files, Results& results) {
  std::set<std::int32_t> repeated;
  for (const auto& [rank, count] : files) {
    if (count > 1) repeated.insert(rank);
  }
  if (repeated.empty() || files.size() < 2) return;
  add_note(results, "repeated-ranks",
           fmt::format("There is more than one file for {}, as from a restart or from several jobs. This report adds "
                       "them up. To see one job, name only its files.",
                       ranks_in_words(repeated)));
}

}  // namespace

std::string ranks_in_words(const std::set<std::int32_t>& ranks) {
  Runs runs;
  for (const std::int32_t rank : ranks) {
    if (runs.empty() || runs.back().second != rank - 1) runs.emplace_back(rank, rank);
    runs.back().second = rank;
  }
  return runs_in_words(runs);
}

std::set<std::int32_t> ranks_of(const Results& results, std::span<const std::size_t> processes) {
  std::set<std::int32_t> ranks;
  for (const std::size_t process : processes) {
    if (const std::optional<std::int32_t> rank = results.processes[process].rank) ranks.insert(*rank);
  }
  return ranks;
}

std::string processes_in_words(const Results& results, std::span<const std::size_t> processes) {
  constexpr std::size_t kMostNames = 2;
  if (processes.size() == 1) return results.processes[processes.front()].name;
  std::vector<std::string> parts;
  for (const std::size_t process : processes) {
    if (!results.processes[process].rank) parts.push_back(results.processes[process].name);
  }
  if (parts.size() > kMostNames) parts = {counted(parts.size(), "process")};
  if (const std::set<std::int32_t> ranks = ranks_of(results, processes); !ranks.empty())
    parts.insert(parts.begin(), ranks_in_words(ranks));
  return fmt::format("{}", fmt::join(parts, " and "));
}

void take_roll(std::span<const Recording> recordings, std::span<const Member> members, Results& results) {
  std::map<std::int32_t, std::size_t> files;  // by rank
  std::optional<std::int32_t> size;
  std::optional<Launcher> reaching;
  for (std::size_t at = 0; at < recordings.size(); ++at) {
    const Member member = members.empty() ? Member() : members[at];
    std::set<std::int32_t> ranks;
    if (member.rank) ranks.insert(*member.rank);
    for (const Trace& trace : recordings[at].processes) {
      if (trace.rank) ranks.insert(*trace.rank);
    }
    for (const std::int32_t rank : ranks) ++files[rank];
    const std::optional<Launcher> launcher = launcher_of(recordings[at].command);
    size = std::max({size, member.size, launcher ? launcher->ranks : std::nullopt});
    if (launcher && launcher->may_leave_host) reaching = launcher;
  }
  tell_apart(results.processes);
  note_repeats(files, results);

  std::set<std::int32_t> present;
  for (const auto& [rank, count] : files) present.insert(rank);
  // One rank alone, of a job of unknown size, is what the user asked to see.
  if (!present.empty() && (size || present.size() > 1)) results.job.missing = absent_from(present, size.value_or(0));
  if (size && (present.empty() || *size > *present.rbegin())) results.job.size = size;
  if (!results.job.missing.empty()) {
    add_gap(results, "missing-ranks",
            fmt::format("There is nothing from {}{}. A rank is missing if it was not recorded, made no CUDA call, or "
                        "was killed before its file was written.",
                        runs_in_words(results.job.missing),
                        results.job.size ? fmt::format(" of this job's {}", with_commas(*results.job.size)) : ""));
  }
  const bool all_here = results.job.size && !present.empty() && results.job.missing.empty();
  if (reaching && !all_here) add_gap(results, "other-hosts", other_hosts_warning(*reaching));
}

}  // namespace kerntime
