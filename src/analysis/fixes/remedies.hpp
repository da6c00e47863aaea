// Which of a line's calls a trial can mend from outside the program. Each gives none where that would be no fair test.
#pragma once

#include "analysis/facts.hpp"
#include "analysis/results.hpp"

namespace kerntime {

// `runs` has the first and last launch of each row.
Remedy as_graphs(const Facts& facts, std::span<const std::pair<CallId, CallId>> runs);

Remedy pinned(const Trace& trace, std::vector<CallId> copies);

// The allocations among these calls.
Remedy with_memory_kept(const Trace& trace, std::vector<CallId> calls);

// All the site's work.
Remedy in_own_stream(const Facts& facts, CallId example);

}  // namespace kerntime
