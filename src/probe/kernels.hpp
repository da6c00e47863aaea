// What a launch runs: the kernel's name, and the arguments that could be pointers.
#pragma once

#include <array>
#include <cstdint>

#include "probe/call.hpp"
#include "probe/fixed_map.hpp"

namespace kerntime::probe {

class ThreadLog;

struct KnownKernel {
  static constexpr std::size_t kParameters = 32;  // later ones are not looked at
  std::uint32_t id;
  std::uint32_t wide;                              // bit i: parameter i is eight bytes wide
  std::array<std::uint16_t, kParameters> offsets;  // in a packed parameter buffer
};

using KernelCache = FixedMap<KnownKernel, 4096>;  // keyed by handle

// Call it after the launch: asking about a kernel sooner could load it, and move that cost out of the launch.
void log_launch(ThreadLog& log, const KernelLaunch& launch, bool succeeded);

}  // namespace kerntime::probe
