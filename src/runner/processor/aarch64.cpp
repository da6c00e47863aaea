#ifdef __aarch64__
#include <asm/perf_regs.h>
#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "measure/elf_image.hpp"
#include "runner/processor.hpp"

namespace kerntime::processor {
namespace {

using measure::record_at;

constexpr std::size_t kInstruction = 4;  // bytes

class Instruction {
 public:
  // Past the end it is 0, which is no instruction.
  Instruction(std::string_view code, std::size_t at) : word_(record_at<std::uint32_t>(code, at)) {}
  Instruction(std::span<const unsigned char> code, std::size_t at)
      : Instruction(std::string_view(reinterpret_cast<const char*>(code.data()), code.size()), at) {}

  [[nodiscard]] bool is(std::uint32_t mask, std::uint32_t bits) const { return (word_ & mask) == bits; }
  [[nodiscard]] std::int64_t field(unsigned lowest, unsigned bits) const {
    return word_ >> lowest & ((1U << bits) - 1);
  }
  [[nodiscard]] std::int64_t signed_field(unsigned lowest, unsigned bits) const {
    return field(lowest, bits) - (field(lowest + bits - 1, 1) << bits);
  }
  [[nodiscard]] std::int64_t destination() const { return field(0, 5); }
  [[nodiscard]] std::int64_t source() const { return field(5, 5); }

 private:
  std::uint32_t word_;
};

// `adrp` gives the slot's page, `ldr` reads the slot, and `br` or `blr` goes there. Other work may lie between them.
std::optional<Branch> branch_through_slot(std::span<const unsigned char> code, std::uint64_t address) {
  constexpr std::uint64_t kAdrpPage = 4096;  // whatever the system's pages are
  const Instruction adrp(code, 0);
  const std::uint64_t page = (address / kAdrpPage + adrp.signed_field(5, 19) * 4 + adrp.field(29, 2)) * kAdrpPage;
  std::optional<Instruction> load;
  for (std::size_t at = kInstruction; at < kLongestCall; at += kInstruction) {
    const Instruction next(code, at);
    if (!load && next.is(0xFFC00000, 0xF9400000) && next.source() == adrp.destination()) load = next;
    if (load && next.is(0xFFDFFC1F, 0xD61F0000) && next.source() == load->destination()) {
      return Branch{next.field(21, 1) != 0 ? Branch::Kind::call : Branch::Kind::jump, true,
                    page + load->field(10, 12) * sizeof page, address + at + kInstruction};
    }
    if (next.is(0x7C000000, 0x14000000) || next.is(0xFE000000, 0xD6000000)) break;  // another call, jump or return
  }
  return std::nullopt;
}

}  // namespace

const std::uint64_t kShortestCall = kInstruction, kLongestCall = 16 * kInstruction, kLongestStub = 6 * kInstruction;

std::optional<Branch> branch_at(std::span<const unsigned char> code, std::uint64_t address) {
  if (address % kInstruction != 0) return std::nullopt;
  const Instruction first(code, 0);
  const auto by = [&](Branch::Kind kind, std::int64_t instructions) {
    return Branch{kind, false, address + instructions * kInstruction, address + kInstruction};
  };
  if (first.is(0xFC000000, 0x94000000)) return by(Branch::Kind::call, first.signed_field(0, 26));  // bl
  if (first.is(0xFC000000, 0x14000000)) return by(Branch::Kind::jump, first.signed_field(0, 26));  // b
  if (first.is(0xFF000000, 0x54000000)) return by(Branch::Kind::jump, first.signed_field(5, 19));  // b.cond
  return first.is(0x9F000000, 0x90000000) ? branch_through_slot(code, address) : std::nullopt;
}

bool fills_slot(std::uint64_t relocation) {
  return relocation == R_AARCH64_JUMP_SLOT || relocation == R_AARCH64_GLOB_DAT;
}

bool has_cycle_read(std::span<const unsigned char> code) {
  // `mrs` from cntvct_el0 and cntpct_el0, their forms that need no barrier, and pmccntr_el0.
  constexpr std::array kReads = {0xD53BE040, 0xD53BE020, 0xD53BE0C0, 0xD53BE0A0, 0xD53B9D00};
  for (std::size_t at = 0; at < code.size(); at += kInstruction) {
    if (std::ranges::any_of(kReads, [&](std::uint32_t read) { return Instruction(code, at).is(0xFFFFFFE0, read); }))
      return true;
  }
  return false;
}

const int kFramePointer = 29, kStackPointer = 31, kReturnAddress = 30;
const std::span<const int> kKeptForCaller;  // size_of_frame() has no use for them

bool is_place_of_return_address(std::optional<std::int64_t> from_base) { return !from_base || *from_base < 0; }

// The stack pointer moves by subtractions, and by the stores that save registers.
std::int64_t size_of_frame(std::string_view prologue, std::int64_t /*saved_bytes*/) {
  std::int64_t bytes = 0;
  for (std::size_t at = 0; at < prologue.size(); at += kInstruction) {
    const Instruction each(prologue, at);
    if (each.is(0xFF8003FF, 0xD10003FF)) bytes += each.field(10, 12) << (each.field(22, 1) * 12);  // sub sp, sp, N
    if (each.is(0xFFC003E0, 0xA98003E0) || each.is(0xFFC003E0, 0x6D8003E0))                        // stp ..., [sp, -N]!
      bytes -= each.signed_field(15, 7) * 8;
    if (each.is(0xFBE00FE0, 0xF8000FE0)) bytes -= each.signed_field(12, 9);  // str ..., [sp, -N]!
  }
  return bytes;
}

// How many bits the signature has depends on the kernel, and is the same in every process.
std::uint64_t without_signature(std::uint64_t return_address) {
  register std::uint64_t address asm("x30") = return_address;
  asm("hint 7" : "+r"(address));  // xpaclri, which a processor without signatures ignores
  return address;
}

const std::uint64_t kSampledRegisters =
    1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC;

Registers sampled_registers(std::string_view words) {
  const auto [frame_pointer, link, stack_pointer, instruction] = record_at<std::array<std::uint64_t, 4>>(words, 0);
  return {instruction, stack_pointer, frame_pointer, link};
}

}  // namespace kerntime::processor
#endif
