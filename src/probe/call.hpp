#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>

#include "probe/stack_cache.hpp"
#include "wire/log.hpp"

namespace kerntime::probe {

struct KernelLaunch {
  CUfunction function;
  std::array<std::uint32_t, 3> grid, block;
  std::uint32_t shared_bytes;
  void** parameters;
  void** extra;
};

// One call into the driver, in the same terms whichever entry point it came through.
struct Call {
  const char* name;
  ReturnSlot caller;
  bool per_thread_form;  // stream 0 means this thread's stream

  bool special_memory;  // registered memory that is not simply readable and writable

  wire::Op op;
  std::uint16_t flags;
  std::uint64_t stream;
  wire::Operands operands;
  KernelLaunch launch;
  CUgraph graph;

  // Where the driver leaves its answers, read only after a success.
  const void* handle_out;
  const std::size_t* bytes_out;  // multiplies operands.bytes
  const float* milliseconds_out;
  std::size_t spare_bytes;  // for a size that the program did not ask for

  CUresult result;
};

}  // namespace kerntime::probe
