#include "analysis/endings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "analysis/summaries/summaries.hpp"
#include "base/words.hpp"
#include "wire/text.hpp"

namespace kerntime {
namespace {

std::string signal_name(int signal) {
  switch (signal) {
    case SIGINT: return "interrupted (SIGINT)";
    case SIGABRT: return "aborted (SIGABRT)";
    case SIGKILL: return "killed (SIGKILL)";
    case SIGSEGV: return "ended by a segmentation fault (SIGSEGV)";
    case SIGTERM: return "terminated (SIGTERM)";
    default: return fmt::format("ended by signal {}", signal);
  }
}

// "a, b, c and 2 more"
std::string subjects_of(const Recording& recording, GapKind kind) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string_view> subjects;
  for (const Gap& gap : recording.gaps) {
    if (gap.kind == kind) subjects.emplace_back(gap.text.empty() ? std::string_view("a program") : gap.text);
  }
  const std::size_t named = std::min(subjects.size(), kMostNamed);
  return fmt::format("{}{}", fmt::join(std::span(subjects).first(named), ", "),
                     named == subjects.size() ? "" : fmt::format(" and {} more", with_commas(subjects.size() - named)));
}

struct GapWords {
  GapKind gap;
  const char* note;
  const char *before, *after;
};

constexpr auto kGapWords = std::to_array<GapWords>({
    {GapKind::unseen_process, "unseen-process", "kerntime could not get into ",
     ", so any GPU work there went unchecked. It cannot enter a statically linked or set-user-ID program, or follow "
     "one into what it starts with a new environment. Run kerntime on the CUDA program itself."},
    {GapKind::background_process, "background-process", "The program ended and left ",
     " running, so any later GPU work there went unchecked. Make it wait for what it starts, as a shell's wait does."},
    {GapKind::changed_source, "source-changed", "",
     " changed during the run, so its lines are not quoted and its timers may have gone unchecked. Run it again."},
    {GapKind::damaged_log, "damaged-log", "kerntime's log was overwritten in ",
     ", so that process went unchecked. It may have a stray pointer."},
});
static_assert(kGapWords.size() == names(GapKind()).size());

std::vector<Note> notes_on_ending(const Recording& recording) {
  std::vector<Note> notes;
  const auto gap = [&](const char* kind, std::string message) { notes.push_back({kind, std::move(message)}); };
  if (recording.exit_status == Recording::kUnknownStatus) {
    gap("ended-early", "kerntime was killed during the run, so how the program ended is unknown.");
  } else if (recording.signal != 0) {
    gap("ended-early",
        fmt::format("The program was {}. This report covers what it did until then.", signal_name(recording.signal)));
  } else if (recording.exit_status != 0) {
    gap("failed",
        fmt::format("The program exited with status {}, so it may not have done all its work.", recording.exit_status));
  }
  if (!recording.stopped.empty()) {
    gap("recording-stopped",
        fmt::format("Recording stopped early, and the program went on: {}. Its logs go to TMPDIR.", recording.stopped));
  } else if (!recording.observed) {
    gap("not-observed",
        "kerntime could not get into the program. It cannot enter a statically linked or set-user-ID one.");
  } else if (recording.processes.empty() && recording.gaps.empty()) {
    gap("no-cuda", "The program made no CUDA call, so there was nothing to check.");
  }
  for (const GapWords& words : kGapWords) {
    const std::string subjects = subjects_of(recording, words.gap);
    if (!subjects.empty() && recording.observed) gap(words.note, words.before + subjects + words.after);
  }
  return notes;
}

}  // namespace

void note_endings(std::span<const Recording> recordings, std::span<const Member> members, Results& results) {
  std::vector<std::pair<Note, std::set<std::int32_t>>> endings;
  for (std::size_t at = 0; at < recordings.size(); ++at) {
    if (recordings[at].source) continue;
    for (const Note& note : notes_on_ending(recordings[at])) {
      const auto known = std::ranges::find(endings, note.message, [](const auto& each) { return each.first.message; });
      auto& ending = known != endings.end() ? *known : endings.emplace_back(note, std::set<std::int32_t>());
      if (!members.empty() && members[at].rank) ending.second.insert(*members[at].rank);
    }
  }
  for (const auto& [note, ranks] : endings) {
    add_gap(results, note.kind,
            ranks.empty() ? note.message : fmt::format("On {}: {}", ranks_in_words(ranks), note.message));
  }
}

const Note* unchecked_part(const Results& results) {
  const auto found = std::ranges::find_if(results.notes, [](const Note& note) {
    return is_any_of(note.kind, {"ended-early", "recording-stopped", "not-observed", "trace-cut-short"}) ||
           std::ranges::count(kGapWords, note.kind, &GapWords::note) != 0;
  });
  return found != results.notes.end() ? &*found : nullptr;
}

}  // namespace kerntime
