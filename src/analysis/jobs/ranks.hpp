// Which ranks of a job are in a report, and how they are named.
#pragma once

#include <set>
#include <span>

#include "analysis/results.hpp"
#include "trace/job.hpp"

namespace kerntime {

std::set<std::int32_t> ranks_of(const Results& results, std::span<const std::size_t> processes);

// Fills in the job's size and its missing ranks, tells apart the processes of one rank, and adds notes on all that.
void take_roll(std::span<const Recording> recordings, std::span<const Member> members, Results& results);

}  // namespace kerntime
