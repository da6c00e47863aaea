// What a kernel asks of each part of the GPU, as shares of the time that it took. A part has a known top rate, so work
// gives the least time that it needs. What a wasteful access costs beyond that is known only within bounds.
#pragma once

#include <map>

#include "analysis/why/executions.hpp"

namespace kerntime {

// A share of the kernel's time, and each instruction's part in it.
struct Demand {
  std::map<std::size_t, double> by_instruction;
  double total = 0;

  void add(std::size_t instruction, double share) {
    if (share > 0) by_instruction[instruction] += share, total += share;
  }
};

struct Waste {
  CauseKind kind;
  Demand least, most;
};

struct Demands {
  Demand memory, loads, issue, fp32, tensor, special;  // of work that the kernel needs as it is written
  std::vector<Waste> wastes;
  double fp32_flops = 0, fp64_flops = 0;
  double bytes = 0;               // that come from the GPU's memory or go there
  double most_latency = 0;        // if each warp had to wait for each of its loads in turn
  double of_multiprocessors = 1;  // the part of them that has a block. Their own units' shares are of those alone
  double hertz = 0, seconds = 0;
};

Demands demands_of(const KernelProfile& profile, const Executions& executions,
                   const std::vector<wire::Accesses>& accesses);

// In a cycle of one multiprocessor, with a multiply-add as two.
double fp64_flops_per_cycle(unsigned capability);

}  // namespace kerntime
