#ifdef __x86_64__
#include <asm/perf_regs.h>
#include <elf.h>

#include <array>
#include <cstring>

#include "measure/elf_image.hpp"
#include "runner/processor.hpp"

namespace kerntime::processor {

using measure::record_at;

namespace {

template <class Distance>
std::optional<Branch> branch_with(std::span<const unsigned char> code, std::uint64_t address, std::size_t opcode_bytes,
                                  Branch::Kind kind, bool through_slot = false) {
  Distance distance = 0;
  if (code.size() < opcode_bytes + sizeof distance) return std::nullopt;
  std::memcpy(&distance, &code[opcode_bytes], sizeof distance);
  const std::uint64_t next = address + opcode_bytes + sizeof distance;
  return Branch{kind, through_slot, next + static_cast<std::uint64_t>(std::int64_t{distance}), next};
}

}  // namespace

const std::uint64_t kShortestCall = 5, kLongestCall = 6, kLongestStub = 16;

std::optional<Branch> branch_at(std::span<const unsigned char> code, std::uint64_t address) {
  using Kind = Branch::Kind;
  if (code.size() < 2) return std::nullopt;
  if (code[0] == 0xE8) return branch_with<std::int32_t>(code, address, 1, Kind::call);
  if (code[0] == 0xE9) return branch_with<std::int32_t>(code, address, 1, Kind::jump);
  if (code[0] == 0xEB) return branch_with<std::int8_t>(code, address, 1, Kind::jump);
  if (code[0] == 0x0F && (code[1] & 0xF0U) == 0x80) return branch_with<std::int32_t>(code, address, 2, Kind::jump);
  if (code[0] == 0xFF && (code[1] == 0x15 || code[1] == 0x25))
    return branch_with<std::int32_t>(code, address, 2, code[1] == 0x15 ? Kind::call : Kind::jump, true);
  return std::nullopt;
}

bool fills_slot(std::uint64_t relocation) {
  return relocation == R_X86_64_JUMP_SLOT || relocation == R_X86_64_GLOB_DAT;
}

// It is rdtsc or rdtscp. Two bytes turn up by chance once in 64 KiB. But the answer comes in halves, and the next few
// instructions join them with a shift by 32, or first move them away.
bool has_cycle_read(std::span<const unsigned char> code) {
  constexpr std::size_t kNear = 32;
  const auto byte = [&](std::size_t at) { return at < code.size() ? unsigned{code[at]} : 0U; };
  const auto shifts_by_32 = [&](std::size_t at) {
    return (byte(at) & 0xFEU) == 0x48 && byte(at + 1) == 0xC1 && (byte(at + 2) & 0xF8U) == 0xE0 && byte(at + 3) == 32;
  };
  const auto moves_eax_or_edx = [&](std::size_t at) {
    if ((byte(at) & 0xF6U) == 0x40) ++at;  // a prefix that leaves the source as it is
    return byte(at) == 0x89 && (byte(at + 1) & 0x28U) == 0;
  };
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (byte(at) != 0x0F || (byte(at + 1) != 0x31 && (byte(at + 1) != 0x01 || byte(at + 2) != 0xF9))) continue;
    const std::size_t next = at + (byte(at + 1) == 0x31 ? 2 : 3);
    if (moves_eax_or_edx(next)) return true;
    for (std::size_t later = next; later < next + kNear; ++later) {
      if (shifts_by_32(later)) return true;
    }
  }
  return false;
}

const int kFramePointer = 6, kStackPointer = 7, kReturnAddress = 16;
constexpr std::array kKept = {3, kFramePointer, 12, 13, 14, 15};
const std::span<const int> kKeptForCaller = kKept;

bool is_place_of_return_address(std::optional<std::int64_t> from_base) { return from_base == -8; }

// The registers are pushed, and the first `sub $N, %rsp` takes the rest.
std::int64_t size_of_frame(std::string_view prologue, std::int64_t saved_bytes) {
  const std::size_t small = prologue.find("\x48\x83\xEC");
  const std::size_t large = prologue.find("\x48\x81\xEC");
  if (large < small) return saved_bytes + record_at<std::int32_t>(prologue, large + 3);
  return saved_bytes + (small != prologue.npos ? record_at<std::uint8_t>(prologue, small + 3) : 0);
}

std::uint64_t without_signature(std::uint64_t return_address) { return return_address; }

const std::uint64_t kSampledRegisters = 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;

Registers sampled_registers(std::string_view words) {
  const auto [frame_pointer, stack_pointer, instruction] = record_at<std::array<std::uint64_t, 3>>(words, 0);
  return {instruction, stack_pointer, frame_pointer};
}

}  // namespace kerntime::processor
#endif
