// What limits occupancy on each architecture, and which cards have which.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "measure/launch_limits.hpp"

namespace kerntime::gpu {

using measure::kMostThreadsInBlock;

inline constexpr int kWarp = 32;

// For one multiprocessor, unless the name says otherwise.
struct Architecture {
  int major = 0, minor = 0;
  int threads = 0, blocks = 0;
  int registers = 0, registers_per_block = 0, registers_per_thread = 0;
  int register_unit = 0, schedulers = 0;  // a warp's registers come in units, from one scheduler's share
  int shared_bytes = 0, shared_per_block = 0, shared_unit = 0,
      reserved_shared = 0;  // the driver keeps that in each block
  int cores = 0;

  [[nodiscard]] std::string capability() const { return std::to_string(major) + "." + std::to_string(minor); }
};

struct Card {
  std::string name;
  Architecture architecture;
  int multiprocessors = 0;  // 0 if only the architecture is known
};

std::span<const Architecture> architectures();
const Architecture* find_architecture(int major, int minor);

// Throws an Error that lists the known ones.
const Architecture& architecture_of(int major, int minor);

bool is_architecture(std::string_view name);  // "sm_86", "compute_86" or "8.6"

// "gtx570", "GeForce GTX 570" or an architecture. Throws an Error that lists near names.
Card card_named(std::string_view name);

}  // namespace kerntime::gpu
