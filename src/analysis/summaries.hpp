// The lists that follow the findings in a report, for one process.
#pragma once

#include <algorithm>
#include <vector>

#include "analysis/facts.hpp"
#include "analysis/results.hpp"

namespace kerntime {

std::vector<TimerSummary> summarize_timers(const Facts& facts);
std::vector<WaitSummary> summarize_waits(const Facts& facts);
std::vector<KernelSummary> summarize_kernels(const Facts& facts);

// Adds the process's counts to the results, and notes on what could not be judged.
void add_counts_and_notes(const Facts& facts, Results& results);

inline std::optional<Time> median(std::vector<Time>& times) {
  if (times.empty()) return std::nullopt;
  const auto middle = times.begin() + static_cast<std::ptrdiff_t>(times.size() / 2);
  std::ranges::nth_element(times, middle);
  return times.size() % 2 == 1 ? *middle : (*std::max_element(times.begin(), middle) + *middle) / 2;
}

}  // namespace kerntime
