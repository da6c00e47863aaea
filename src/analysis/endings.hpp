// How each run ended, and what kept parts of it from being seen.
#pragma once

#include <span>

#include "analysis/jobs/ranks.hpp"
#include "analysis/results.hpp"

namespace kerntime {

// `members` is empty, or has an entry for each recording. Ranks that end alike share a note.
void note_endings(std::span<const Recording> recordings, std::span<const Member> members, Results& results);

// The first note which says that a part of the run went unchecked, though the user did not ask for that. A gate cannot
// pass such a run.
const Note* unchecked_part(const Results& results);

}  // namespace kerntime
