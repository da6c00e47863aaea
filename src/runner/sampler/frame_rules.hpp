// How to step from a frame to its caller's, by one module's tables for exceptions.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace kerntime {

// A frame's base is its caller's stack pointer at the call.
struct FrameRule {
  bool from_frame_pointer = false;  // else the base is counted from the stack pointer
  std::int64_t to_base = 0;
  std::optional<std::int64_t> saved_frame_pointer;   // from the base; none if the caller's is still in the register
  std::optional<std::int64_t> saved_return_address;  // likewise
  std::int64_t from_stack_pointer = 0;               // by the function's first instructions, which may mislead
};

class FrameRules {
 public:
  // A path as in /proc/PID/maps. A file that cannot be read has no rules.
  explicit FrameRules(const std::string& path);

  // The module's own address for a place in its file.
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const;

  // None for the outermost frame, and for one that needs more than a register and an offset.
  const std::optional<FrameRule>& at(std::uint64_t address);

 private:
  [[nodiscard]] std::optional<FrameRule> find(std::uint64_t address) const;
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t start_of_function(std::uint64_t address) const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> tables_;
  std::vector<GElf_Phdr> segments_;
  std::unordered_map<std::uint64_t, std::optional<FrameRule>> rules_;
};

}  // namespace kerntime
