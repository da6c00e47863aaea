#include "analysis/jobs/ranks.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/notes.hpp"
#include "trace/job.hpp"

namespace kerntime {
namespace {

using Runs = std::vector<std::pair<std::int32_t, std::int32_t>>;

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
  add_note(results, {.kind = NoteKind::repeated_ranks, .ranks = repeated});
}

}  // namespace

std::set<std::int32_t> ranks_of(const Results& results, std::span<const std::size_t> processes) {
  std::set<std::int32_t> ranks;
  for (const std::size_t process : processes) {
    if (const std::optional<std::int32_t> rank = results.processes[process].rank) ranks.insert(*rank);
  }
  return ranks;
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
  if (!results.job.missing.empty()) add_note(results, {NoteKind::missing_ranks});
  const bool all_here = results.job.size && !present.empty() && results.job.missing.empty();
  if (reaching && !all_here) add_note(results, {NoteKind::other_hosts, {reaching->name}});
}

}  // namespace kerntime
