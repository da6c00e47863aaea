#include "measure/sass.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "measure/elf_image.hpp"

namespace kerntime::measure {
namespace {

struct Encoded {
  std::uint64_t low, high;

  // A field never crosses from one word to the other.
  [[nodiscard]] unsigned field(unsigned first, unsigned width) const {
    return static_cast<unsigned>((first < 64 ? low >> first : high >> (first - 64)) & ((1ULL << width) - 1));
  }
  [[nodiscard]] unsigned code() const { return field(0, 9); }  // the next three bits give the operands' form
};

struct Codes {
  unsigned first, last;
  Opcode opcode;
};

constexpr unsigned kFfma = 0x023, kDsetp = 0x02a, kDfma = 0x02b, kImma = 0x037, kHmma = 0x03c, kAtomsCas = 0x18d,
                   kLdgsts = 0x1ae;
constexpr auto kCodes = std::to_array<Codes>({
    {0x020, 0x021, Opcode::fp32},  // FMUL, FADD
    {kFfma, kFfma, Opcode::fp32},
    {0x028, kDfma, Opcode::fp64},  // DMUL, DADD, DSETP, DFMA
    {kImma, kImma, Opcode::tensor},
    {0x03b, 0x03b, Opcode::shared},  // LDSM
    {kHmma, kHmma, Opcode::tensor},
    {0x108, 0x108, Opcode::special_function},  // MUFU
    {0x110, 0x113, Opcode::fp64_conversion},   // F2F, F2I, I2F, FRND
    {0x11d, 0x11d, Opcode::barrier},
    {0x147, 0x147, Opcode::branch},
    {0x14d, 0x14d, Opcode::exit},
    {0x160, 0x16d, Opcode::unseen_access},  // textures
    {0x180, 0x181, Opcode::global_load},    // LD, LDG
    {0x183, 0x183, Opcode::local},          // LDL
    {0x184, 0x184, Opcode::shared},         // LDS
    {0x185, 0x186, Opcode::global_store},   // ST, STG
    {0x187, 0x187, Opcode::local},          // STL
    {0x188, 0x188, Opcode::shared},         // STS
    {0x189, 0x189, Opcode::shuffle},
    {0x18a, 0x18b, Opcode::global_atomic},  // ATOM
    {0x18c, kAtomsCas, Opcode::shared_atomic},
    {0x18e, 0x18e, Opcode::global_atomic},  // RED
    {0x192, 0x192, Opcode::fence},
    {0x193, 0x1a0, Opcode::unseen_access},  // surfaces
    {0x1a2, 0x1a9, Opcode::global_atomic},  // REDG, ATOMG
    {kLdgsts, kLdgsts, Opcode::global_load},
    {0x1b4, 0x1b6, Opcode::unseen_access},  // UTMALDG, UTMASTG, UTMAREDG
    {0x1ba, 0x1bb, Opcode::unseen_access},  // UBLKCP, UBLKRED
    {0x1f0, 0x1f3, Opcode::tensor},         // a warpgroup's products
});

Opcode opcode_of(const Encoded& bits) {
  const auto* const found = std::ranges::lower_bound(kCodes, bits.code(), {}, &Codes::last);
  return found != kCodes.end() && found->first <= bits.code() ? found->opcode : Opcode::other;
}

// In words of four bytes, from the next instruction.
std::int64_t branch_distance(const Encoded& bits, unsigned capability) {
  const std::int64_t upper = static_cast<std::int64_t>(bits.low) >> 34;
  return capability < 90 ? upper : upper * 256 + bits.field(16, 8);
}

bool is_strong(const Encoded& bits, unsigned capability) {
  constexpr unsigned kInGpu = 7;
  return capability < 80 ? bits.field(79, 2) >= 2 : bits.field(77, 4) >= kInGpu;
}

double flops_of(const Encoded& bits, Opcode opcode, unsigned capability) {
  if (opcode == Opcode::fp32 || opcode == Opcode::fp64)
    return bits.code() == kFfma || bits.code() == kDfma ? 64 : (bits.code() == kDsetp ? 0 : 32);
  if (opcode != Opcode::tensor) return 0;
  constexpr double kPerColumn = 2 * 16 * 16;
  if (bits.code() == kImma) return bits.field(86, 1) != 0 ? 8 * kPerColumn : 2 * kPerColumn;
  if (bits.code() != kHmma) return 8.0 * (bits.field(53, 5) + 1) * kPerColumn;
  const bool is_deep = bits.field(75, 1) != 0 || bits.field(83, 1) != 0;  // 16 halves, or 8 of TF32
  return capability < 75 ? 0 : (is_deep ? 8 : 4) * kPerColumn;
}

}  // namespace

std::vector<Instruction> decode(std::string_view code, unsigned capability) {
  constexpr unsigned kAlways = 7, kNoScoreboard = 7;
  constexpr std::array<std::uint8_t, 8> kSizes = {1, 1, 2, 2, 4, 8, 16, 16};
  std::vector<Instruction> all(capability >= 70 ? code.size() / kInstructionBytes : 0);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto bits = record_at<Encoded>(code, index * kInstructionBytes);
    Instruction& each = all[index];
    each.opcode = opcode_of(bits);
    each.is_conditional = bits.field(12, 4) != kAlways;
    each.sets = bits.field(110, 3) != kNoScoreboard ? static_cast<std::uint8_t>(1U << bits.field(110, 3)) : 0;
    each.awaits = static_cast<std::uint8_t>(bits.field(116, 6));
    each.compares = bits.code() == kAtomsCas;
    each.flops = flops_of(bits, each.opcode, capability);
    if (each.opcode >= Opcode::global_load) each.bytes = kSizes.at(bits.field(73, 3));
    if ((each.opcode == Opcode::global_load || each.opcode == Opcode::global_store) && bits.code() != kLdgsts)
      each.is_strong = is_strong(bits, capability);
    if (each.opcode != Opcode::branch) continue;
    const std::int64_t target = static_cast<std::int64_t>(index) + 1 + branch_distance(bits, capability) / 4;
    if (target >= 0 && target < std::ssize(all)) each.target = target;
    each.is_conditional |= bits.field(87, 4) != kAlways || bits.field(9, 3) != 4;  // by a second predicate
  }
  return all;
}

std::string_view code_of(std::string_view cubin, std::string_view mangled_name) {
  const ElfImage elf(cubin);
  const std::string name = ".text." + std::string(mangled_name);
  const auto found = std::ranges::find(elf.sections, name, &ElfImage::Section::name);
  return found != elf.sections.end() ? found->bytes : std::string_view();
}

}  // namespace kerntime::measure
