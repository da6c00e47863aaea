#include "runner/logs/machine_code.hpp"

#include <cstring>

namespace kerntime {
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

std::optional<std::uint64_t> slot_of_stub(std::span<const unsigned char> code, std::uint64_t address) {
  for (std::size_t at = 0; at < code.size(); ++at) {  // each linker puts something else before the jump
    const std::optional<Branch> jump = branch_at(code.subspan(at), address + at);
    if (jump && jump->kind == Branch::Kind::jump && jump->through_slot) return jump->target;
  }
  return std::nullopt;
}

}  // namespace kerntime
