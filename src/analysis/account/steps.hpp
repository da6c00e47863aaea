// The round that a program repeats, found with no annotation.
#pragma once

#include <vector>

#include "analysis/order/timeline.hpp"
#include "resolve/program.hpp"

namespace kerntime {

struct Steps {
  std::vector<Span> steady;   // one after the other. Empty if the program has no main loop
  std::size_t set_apart = 0;  // slow ones before those
  ThreadId thread;
  std::size_t kinds = 0;     // of call that are made just once in each step
  bool has_kernels = false;  // among those

  [[nodiscard]] Span span() const { return steady.empty() ? Span() : Span{steady.front().start, steady.back().end}; }
};

Steps find_steps(const Program& program, const Timeline& timeline);

}  // namespace kerntime
