// One side of a comparison of recordings.
#pragma once

#include <map>
#include <span>
#include <string>

#include "analysis/jobs/ranks.hpp"
#include "analysis/results.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// Sums over the steady steps. They tell one loop from another, and how much of it depends on the host's speed.
struct LoopWork {
  std::size_t pieces = 0;                 // kernels, copies and graphs
  std::map<std::string, Time> by_kernel;  // by name, without template arguments
  Time copying{};                         // also beside kernels
  Time blocked{};                         // the loop's thread, by GPU work
};

struct ComparedRun {
  std::string name;
  Results results;
  LoopWork loop;  // of results.steps
};

ComparedRun analyse_for_comparison(std::string name, std::span<const Recording> recordings,
                                   std::span<const Member> members = {});

}  // namespace kerntime
