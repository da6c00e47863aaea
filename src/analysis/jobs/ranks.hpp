// Which ranks of a job are in a report, and how they are named.
#pragma once

#include <set>
#include <span>

#include "analysis/results.hpp"

namespace kerntime {

// What is known of a recording's place in a job, beyond what it holds.
struct Member {
  std::optional<std::int32_t> rank;  // if the recording is that rank's own, and so is its exit status
  std::optional<std::int32_t> size;
};

std::set<std::int32_t> ranks_of(const Results& results, std::span<const std::size_t> processes);

// Fills in the job's size and its missing ranks, tells apart the processes of one rank, and adds notes on all that.
void take_roll(std::span<const Recording> recordings, std::span<const Member> members, Results& results);

}  // namespace kerntime
