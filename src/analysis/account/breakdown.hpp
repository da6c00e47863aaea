// Where one process's time went: by cost, by step and by line.
#pragma once

#include "analysis/facts.hpp"
#include "analysis/results.hpp"

namespace kerntime {

// Adds the process's account, steps, stacks and copies, and gives an account to each of its timers.
void add_breakdown(const Facts& facts, std::size_t process, Results& results);

// The stacks of all processes, added up by their innermost line. The costliest comes first.
std::vector<LineTime> lines_of(const std::vector<StackTime>& stacks);

std::vector<ModuleTime> modules_of(const std::vector<StackTime>& stacks);

std::vector<CopySummary> summarize_copies(const Facts& facts);

}  // namespace kerntime
