// The rules on costs that a program could do without. The figures are one process's.
#pragma once

#include "analysis/rules/rule.hpp"
#include "resolve/packages.hpp"

namespace kerntime::rules {

struct RecompiledInLoop {
  static const Rule kRule;
  std::string kernel;
  std::size_t count = 0;
  Time time{};
  Framework framework;
};

struct ManagedPageFaults {
  static const Rule kRule;
  CallName kernel;
  Time stalled{}, time{};  // of the line's launches that fault
  std::uint64_t bytes = 0;
  std::size_t launches = 0;  // all of the line's
};

struct ManySmallCopies {
  static const Rule kRule;
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  Time time{};
  Framework framework;
};

struct PageableCopy {
  static const Rule kRule;
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  Time time{};
  double pinned_rate = 0;    // bytes a second
  bool is_measured = false;  // by the program's own copies
  Framework framework;
};

struct SetupInLoop {
  static const Rule kRule;
  enum class Thing : std::uint8_t { memory, host_memory, scratch, cache, handle, stream, graph };
  Thing thing;
  std::string call;
  std::size_t count = 0;
  Time time{};
};

struct DefaultStreamSerialises {
  static const Rule kRule;
  CallName before, after;  // two kernels that it kept apart
  std::size_t count = 0;
};

struct TensorCoresUnused {
  static const Rule kRule;
  Time time{}, all_work{};
  Framework framework;
};

}  // namespace kerntime::rules
