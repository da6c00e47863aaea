// Where x86-64 calls and jumps lead. Nothing is disassembled: bytes that read as a branch to the very start of a
// function almost always are one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace kerntime {

struct Branch {
  enum class Kind : std::uint8_t { call, jump };

  Kind kind;
  bool through_slot;  // `target` holds the address, as an entry of the global offset table does
  std::uint64_t target;
  std::uint64_t next;  // the address after the instruction
};

inline constexpr std::uint64_t kShortestCall = 5, kLongestCall = 6;

// The branch with a fixed target that `code`, which lies at `address`, starts with.
std::optional<Branch> branch_at(std::span<const unsigned char> code, std::uint64_t address);

// The slot through which the linker's stub for an imported function jumps.
std::optional<std::uint64_t> slot_of_stub(std::span<const unsigned char> code, std::uint64_t address);

// Whether `code` has an rdtsc or an rdtscp whose answer is used.
bool has_cycle_read(std::span<const unsigned char> code);

}  // namespace kerntime
