// How each run ended, and what kept parts of it from being seen.
#pragma once

#include <span>

#include "analysis/jobs/ranks.hpp"
#include "analysis/results.hpp"

namespace kerntime {

// `members` is empty, or has an entry for each recording. Ranks that end alike share a note.
void note_endings(std::span<const Recording> recordings, std::span<const Member> members, Results& results);

}  // namespace kerntime
