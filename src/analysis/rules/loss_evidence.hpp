// The rules on lost time. The figures are one process's.
#pragma once

#include <tuple>

#include "analysis/rules/rule.hpp"
#include "resolve/packages.hpp"

namespace kerntime::rules {

struct RedundantSync {
  static const Rule kRule;
  bool last_is_needed = false;
  CallName work;   // empty if all had been waited for
  CallName cover;  // empty if that is its own next run
  std::optional<Time> cost;
  bool timers_unseen = false, accesses_unseen = false;

  [[nodiscard]] bool form() const { return last_is_needed; }
};

struct HiddenSync {
  static const Rule kRule;
  enum class Cause : std::uint8_t {
    copy,
    value,
    branch,
    data_dependent_size,
    grad_scaler,
    package,
    thrust,
    library,
    memset,
    unload,
    allocation,
    framework_memory,
  };
  Cause cause;
  std::string call, within;  // what the user called, and the package's function that waited
  std::size_t count = 0;
  Time blocked{};
  CallName work;  // empty if that is its own kernel
  Framework framework;

  [[nodiscard]] auto form() const { return std::tie(call, within); }
};

struct LaunchBound {
  static const Rule kRule;
  std::size_t kernels = 0;
  Time gpu_busy{}, launching{}, length{};
  std::size_t round_trips = 0;
  CallName round_trip;
  Framework framework;
};

struct GpuStarved {
  static const Rule kRule;
  Time loop{}, idle{}, typical_gap{};
  CallName before;  // the call before the gap; empty if that is this one's last run
  Framework framework;
  // Where samples show the slow line, it is the finding's.
  CallName after;
  double share = 0;
  std::string within;
};

struct UnderfilledGpu {
  static const Rule kRule;
  std::string kernel;
  Shape shape;
  Device device;
  Time time{}, all_kernels{};

  [[nodiscard]] const std::string& form() const { return kernel; }
};

}  // namespace kerntime::rules
