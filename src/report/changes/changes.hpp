// The report on two recordings.
#pragma once

#include <string>
#include <vector>

#include "analysis/cases/timing_results.hpp"
#include "analysis/changes/run_changes.hpp"

namespace kerntime {

std::string to_text(const RunChanges& changes, bool colour);
std::string to_markdown(const RunChanges& changes);
std::string to_json(const RunChanges& changes);

// "Step: slower, +3.1% (+2.3% to +3.9%), from 10.00 ms to 10.31 ms."
std::string headline_of(const RunChanges& changes);

// Why the verdict is unsure, or nothing was compared. Empty for any other verdict.
std::string reason_for(const RunChanges& changes);

std::vector<Note> notes_on(const RunChanges& changes);

}  // namespace kerntime
