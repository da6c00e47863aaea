#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "probe/stack_cache.hpp"
#include "wire/log.hpp"

namespace kerntime::probe {

struct KernelLaunch {
  CUfunction function;
  std::array<std::uint32_t, 3> grid, block;
  std::uint32_t shared_bytes;
  void** parameters;
  void** extra;
  const CUlaunchConfig* config;  // for its attributes, if the launch came with one
};

// The arguments in one buffer, if that is how they were given.
inline const std::byte* packed_parameters(const KernelLaunch& launch) {
  for (void** extra = launch.extra; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) return static_cast<const std::byte*>(extra[1]);
  }
  return nullptr;
}

// One call into the driver, in the same terms whichever entry point it came through.
struct Call {
  const char* name;
  ReturnSlot caller;
  bool per_thread_form;  // stream 0 means this thread's stream

  bool special_memory;          // registered memory that is not simply readable and writable
  std::int8_t captures_opened;  // -1 if it ended one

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
  std::uint32_t fill_value;  // of a memset
};

// After a success, makes the driver's answers the call's operands.
inline void take_answers(Call& call) {
  wire::Operands& operands = call.operands;
  if (call.handle_out != nullptr) std::memcpy(&operands.handle, call.handle_out, sizeof operands.handle);
  if (call.bytes_out != nullptr) operands.bytes *= *call.bytes_out;
  if (call.milliseconds_out != nullptr) {
    operands.bytes = static_cast<std::uint64_t>(static_cast<std::int64_t>(*call.milliseconds_out * 1e6));
  }
}

}  // namespace kerntime::probe
