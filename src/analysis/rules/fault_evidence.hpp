// The rules on wrong results.
#pragma once

#include <tuple>

#include "analysis/rules/rule.hpp"
#include "resolve/frameworks.hpp"

namespace kerntime::rules {

struct MissingSync {
  static const Rule kRule;
  bool by_copy = false, writes = false;  // of the access, which is otherwise the host's
  CallName other;
  bool other_is_kernel = false, other_writes = false, other_is_first = false;
  std::optional<Time> too_soon;  // by how much they overlapped in this run
  Framework framework;

  [[nodiscard]] auto form() const { return std::tuple(by_copy, writes); }
};

struct LaunchFailed {
  static const Rule kRule;
  std::string kernel;
  Result result;
  std::optional<Shape> shape;

  [[nodiscard]] const std::string& form() const { return kernel; }
};

struct KernelCrashed {
  static const Rule kRule;
  std::string kernel;  // the first that may be it; empty if no launch was seen
  CallName reporter;
  Result result;
  std::size_t other_suspects = 0;
  std::vector<CallName> named;  // the first few of those

  [[nodiscard]] const std::string& form() const { return kernel; }
};

}  // namespace kerntime::rules
