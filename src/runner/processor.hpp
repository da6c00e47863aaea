// All that the runner must know of the processor, which is also the program's. Each file in processor/ defines it for
// one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace kerntime {

// Where a call or a jump leads. Nothing is disassembled: bytes that read as a branch to the very start of a function
// almost always are one.
struct Branch {
  enum class Kind : std::uint8_t { call, jump };

  Kind kind;
  bool through_slot;  // `target` holds the address, as an entry of the global offset table does
  std::uint64_t target;
  std::uint64_t next;  // the address after the instruction
};

// Those of a thread that its stack is unwound from.
struct Registers {
  std::uint64_t instruction = 0, stack_pointer = 0;
  std::optional<std::uint64_t> frame_pointer, link;  // `link` is the return address, until a function saves it
};

namespace processor {

// In bytes: a call with whatever loads its target, and the linker's stub for an imported function.
extern const std::uint64_t kShortestCall, kLongestCall, kLongestStub;

// The branch with a fixed target that `code`, which lies at `address`, starts with.
std::optional<Branch> branch_at(std::span<const unsigned char> code, std::uint64_t address);

// Whether a relocation of this type fills a slot with the address of an import.
bool fills_slot(std::uint64_t relocation);

// Whether `code` reads the cycle counter, and uses the answer.
bool has_cycle_read(std::span<const unsigned char> code);

// DWARF's numbers for the registers.
extern const int kFramePointer, kStackPointer, kReturnAddress;
extern const std::span<const int> kKeptForCaller;

// Whether a frame can have its return address this far from its base, or with none, still in the link register.
bool is_place_of_return_address(std::optional<std::int64_t> from_base);

// The size of a frame by its function's first instructions. Its registers are saved in the top `saved_bytes`.
std::int64_t size_of_frame(std::string_view prologue, std::int64_t saved_bytes);

// A saved return address may be signed.
std::uint64_t without_signature(std::uint64_t return_address);

// The mask that asks perf for the Registers, and those from the words that it gives.
extern const std::uint64_t kSampledRegisters;
Registers sampled_registers(std::string_view words);

}  // namespace processor
}  // namespace kerntime
