// As much of the GPU's machine code as explains a kernel's time and shows what it can touch. NVIDIA does not document
// the encoding, which has had 16 bytes to an instruction since Volta. A test compiles code for each architecture.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace kerntime::measure {

inline constexpr std::size_t kInstructionBytes = 16;

enum class Opcode : std::uint8_t {
  other,
  fp32,
  fp64,
  fp64_conversion,
  special_function,
  tensor,
  branch,
  exit,
  fence,
  unseen_access,  // through a texture, a surface or the copy engine, for which the Sanitizer API gives no address
  // The Sanitizer API reports each run of the rest.
  barrier,
  shuffle,
  global_load,  // or through a generic pointer, as are the next two
  global_store,
  global_atomic,
  shared,
  shared_atomic,
  local,
};

struct Instruction {
  Opcode opcode = Opcode::other;
  bool is_conditional = false;
  bool compares = false;              // an atomic in shared memory that swaps only if it finds what it expects
  bool is_strong = false;             // a load or store that is volatile, or atomic by the memory model
  std::uint8_t bytes = 4;             // that a thread loads or stores
  std::uint8_t sets = 0, awaits = 0;  // the scoreboards by which a result is waited for, one bit each
  double flops = 0;                   // for a warp. Those of tensor cores count as the 16-bit ones that take as long
  std::optional<std::size_t> target;  // of a branch, as an index

  [[nodiscard]] bool is_reported() const { return opcode >= Opcode::barrier; }
};

// `capability` is 90 for 9.0. Gives nothing before Volta.
std::vector<Instruction> decode(std::string_view code, unsigned capability);

// The code of a kernel in a cubin, with that of the functions that were compiled into it. Empty if it is not there.
std::string_view code_of(std::string_view cubin, std::string_view mangled_name);

}  // namespace kerntime::measure
