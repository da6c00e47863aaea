// --patch: the fixes that are safe local edits. No source file is ever written.
#pragma once

#include <span>
#include <string>

#include "analysis/results.hpp"
#include "report/repository.hpp"

namespace kerntime {

struct TuneResults;

struct Patch {
  std::string text;  // a list of the findings and what became of each, and then one diff for all
  std::size_t mended = 0;
  std::string changed_file;  // one that a fix is in, and that is no longer what ran
};

// Gives each finding that it can mend its own edits. `with_diffs` adds each one's diff, which quotes more of the
// source.
Patch write_patch(Results& results, std::span<const Recording> recordings, const Repository& repository,
                  bool with_diffs);

// The faster shapes. The recordings need only say what the source was.
Patch write_patch(const TuneResults& results, std::span<const Recording> recordings, const Repository& repository);

}  // namespace kerntime
