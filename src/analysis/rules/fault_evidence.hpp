// The rules on wrong results.
#pragma once

#include <tuple>

#include "analysis/rules/rule.hpp"
#include "resolve/packages.hpp"

namespace kerntime::rules {

struct MissingSync {
  static const Rule kRule;
  enum class By : std::uint8_t { host, copy, memset, kernel } by = By::host;
  bool writes = false;
  CallName other;
  bool other_is_kernel = false, other_writes = false, other_is_first = false, other_is_staged = false;
  std::uint64_t bytes = 0;       // that both were seen to touch, if they were watched
  std::optional<Time> too_soon;  // by how much they overlapped in this run
  Framework framework;

  [[nodiscard]] auto form() const { return std::tuple(by, writes); }
};

struct LaunchFailed {
  static const Rule kRule;
  CallName kernel;
  Result result;
  std::optional<Shape> shape;

  [[nodiscard]] const Called& form() const { return kernel.called; }
};

struct KernelCrashed {
  static const Rule kRule;
  CallName kernel;  // the first that may be it; empty if no launch was seen
  CallName reporter;
  Result result;
  std::size_t other_suspects = 0;
  std::vector<CallName> named;  // the first few of those

  [[nodiscard]] const Called& form() const { return kernel.called; }
};

}  // namespace kerntime::rules
