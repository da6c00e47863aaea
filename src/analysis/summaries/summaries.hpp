// The lists that follow the findings in a report, for one process.
#pragma once

#include <map>
#include <vector>

#include "analysis/facts.hpp"
#include "analysis/fixes/what_if.hpp"
#include "analysis/results.hpp"

namespace kerntime {

std::vector<TimerSummary> summarize_timers(const Facts& facts, const Prediction& prediction);
std::vector<WaitSummary> summarize_waits(const Facts& facts);
std::vector<KernelSummary> summarize_kernels(const Facts& facts);
std::optional<GpuUse> summarize_gpu_use(const Facts& facts);

// Adds the process's counts to the results, and notes on what could not be judged.
void add_counts_and_notes(const Facts& facts, Results& results);

// How often each kernel ran in graphs that were recorded whole, by its shape and its graph's first launch.
std::map<std::pair<ShapeId, CallId>, std::size_t> kernels_of_whole_graphs(const Trace& trace);

}  // namespace kerntime
