// What a launch runs: the kernel's name, and the arguments that could be pointers.
#pragma once

#include <array>
#include <cstdint>

#include "probe/call.hpp"
#include "probe/fixed_map.hpp"

namespace kerntime::probe {

class ThreadLog;

struct KnownKernel {
  static constexpr std::size_t kParameters = 32;  // later ones are asked about at each launch
  std::uint32_t id;
  std::uint32_t wide;     // bit i: parameter i is eight bytes wide
  std::uint32_t structs;  // bit i: it is wider, and is searched for addresses
  bool has_more;
  std::uint64_t cleared;  // a digest of the last wide arguments among which there was none
  std::array<std::uint16_t, kParameters> offsets, bytes;  // in a packed parameter buffer
};

using KernelCache = FixedMap<KnownKernel, 4096>;  // keyed by handle

// Call it after the launch: asking about a kernel sooner could load it, and move that cost out of the launch.
void log_launch(ThreadLog& log, const KernelLaunch& launch, bool succeeded);

void log_graph_kernel(ThreadLog& log, const KernelLaunch& node, bool is_listed);

// Whether an argument, from the `first` on, holds the address of ordinary host memory. It asks the driver about each.
bool passes_host_pointer(const KernelLaunch& launch, std::size_t first = 0);

}  // namespace kerntime::probe
