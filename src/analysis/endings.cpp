#include "analysis/endings.hpp"

#include "analysis/notes.hpp"

namespace kerntime {
namespace {

constexpr std::array kNoteOnGap = {NoteKind::unseen_process, NoteKind::background_process, NoteKind::source_changed,
                                   NoteKind::damaged_log, NoteKind::child_of_block};
static_assert(kNoteOnGap.size() == names(GapKind()).size());

std::vector<RunNote> notes_on_ending(const Recording& recording) {
  std::vector<RunNote> notes;
  if (recording.exit_status == Recording::kUnknownStatus) {
    notes.push_back({NoteKind::recorder_killed});
  } else if (recording.signal != 0) {
    notes.push_back({NoteKind::signalled, {}, {recording.signal}});
  } else if (recording.exit_status != 0) {
    notes.push_back({NoteKind::failed, {}, {recording.exit_status}});
  }
  if (!recording.stopped.empty()) {
    notes.push_back({NoteKind::recording_stopped, {recording.stopped}});
  } else if (!recording.observed) {
    notes.push_back({NoteKind::not_observed});
  } else if (recording.processes.empty() && recording.gaps.empty()) {
    notes.push_back({NoteKind::no_cuda});
  }
  for (std::size_t kind = 0; kind < kNoteOnGap.size() && recording.observed; ++kind) {
    RunNote note{kNoteOnGap.at(kind)};
    for (const Gap& gap : recording.gaps) {
      if (static_cast<std::size_t>(gap.kind) == kind) note.names.push_back(gap.text);
    }
    if (!note.names.empty()) notes.push_back(std::move(note));
  }
  return notes;
}

void note_file(const Recording& recording, const Source& source, Results& results) {
  results.summary.kernel_time = Time(0);  // the sum of what the file holds, even if that is nothing
  const auto mended = static_cast<std::int64_t>(source.mended);
  const auto skipped = static_cast<std::int64_t>(source.skipped);
  if (source.cut_short)
    add_note(results,
             {NoteKind::trace_cut_short, {source.file}, {skipped, static_cast<std::int64_t>(source.broken_tables)}});
  if (mended != 0 || (skipped != 0 && !source.cut_short))
    add_note(results,
             {skipped != 0 ? NoteKind::trace_damaged : NoteKind::trace_mended, {source.file}, {mended, skipped}});
  if (recording.processes.empty()) add_note(results, {NoteKind::no_cuda_in_file, {source.file}});
}

}  // namespace

void note_endings(std::span<const Recording> recordings, std::span<const Member> members, Results& results) {
  std::vector<std::pair<RunNote, std::set<std::int32_t>>> endings;
  for (std::size_t at = 0; at < recordings.size(); ++at) {
    if (const std::optional<Source>& source = recordings[at].source) {
      note_file(recordings[at], *source, results);
      continue;
    }
    for (const RunNote& note : notes_on_ending(recordings[at])) {
      const auto known = std::ranges::find_if(endings, [&](const auto& each) { return each.first == note; });
      auto& ending = known != endings.end() ? *known : endings.emplace_back(note, std::set<std::int32_t>());
      if (!members.empty() && members[at].rank) ending.second.insert(*members[at].rank);
    }
  }
  for (auto& [note, ranks] : endings) {
    note.ranks = std::move(ranks);
    add_note(results, std::move(note));
  }
}

}  // namespace kerntime
