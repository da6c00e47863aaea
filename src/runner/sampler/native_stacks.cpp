#include "runner/sampler/native_stacks.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"

#include "measure/elf_image.hpp"

namespace kerntime {

using measure::record_at;

void NativeStacks::read_mappings() {
  code_.clear();
  stacks_since_reading_ = 0;
  std::ifstream maps(fmt::format("/proc/{}/maps", pid_));
  for (std::string line, rights, device, inode; std::getline(maps, line);) {
    if (!contains(line, "xp ")) continue;
    std::istringstream fields(line);
    Mapping mapping;
    std::uint64_t end = 0;
    (fields >> std::hex >> mapping.start).ignore() >> end >> rights >> mapping.file_offset >> device >> inode >>
        std::ws;
    std::getline(fields, mapping.path);
    if (rights.ends_with("xp")) code_[end] = std::move(mapping);
  }
}

const NativeStacks::Mapping* NativeStacks::mapping_at(std::uint64_t address) const {
  const auto found = code_.upper_bound(address);
  return found != code_.end() && found->second.start <= address ? &found->second : nullptr;
}

std::vector<SeenFrame> NativeStacks::of(const ThreadSnapshot& snapshot) {
  // A library may have come, or taken another's place. To list them holds up the program's own mmap, so it is rare.
  constexpr std::size_t kStacksForOneReading = 256, kDeepestStack = 128;
  if (++stacks_since_reading_ >= kStacksForOneReading || mapping_at(snapshot.instruction) == nullptr) read_mappings();

  const auto word_at = [&](std::uint64_t address) {
    return record_at<std::uint64_t>(snapshot.stack, address - snapshot.stack_pointer);
  };
  std::vector<SeenFrame> stack;
  std::uint64_t instruction = snapshot.instruction;  // of a caller, the last byte of its call
  std::uint64_t stack_pointer = snapshot.stack_pointer;
  std::optional<std::uint64_t> frame_pointer = snapshot.frame_pointer;
  for (const Mapping* code = nullptr; stack.size() < kDeepestStack && (code = mapping_at(instruction)) != nullptr;) {
    FrameRules& module = modules_.try_emplace(code->path, code->path).first->second;
    const std::optional<std::uint64_t> address = module.address_of(instruction - code->start + code->file_offset);
    if (!address) break;
    stack.push_back({.file = log_.name(code->path), .place = *address + 1});
    const std::optional<FrameRule>& rule = module.at(*address);
    if (!rule) break;
    // Linux does not show a sleeping thread's frame pointer.
    const std::uint64_t base = !rule->from_frame_pointer ? stack_pointer + rule->to_base
                               : frame_pointer           ? *frame_pointer + rule->to_base
                                                         : stack_pointer + rule->from_stack_pointer;
    // Only the innermost function can have its return address in a register, and then it may have no frame at all.
    const bool returns_by_link = !rule->saved_return_address;
    if (returns_by_link ? stack.size() > 1 || !snapshot.link || base < stack_pointer : base <= stack_pointer) break;
    // Once it has been popped, its place is below the snapshot, and the register has it.
    if (rule->saved_frame_pointer && base + *rule->saved_frame_pointer >= stack_pointer)
      frame_pointer = word_at(base + *rule->saved_frame_pointer);
    instruction =
        processor::without_signature(returns_by_link ? *snapshot.link : word_at(base + *rule->saved_return_address)) -
        1;
    stack_pointer = base;
  }
  return stack;
}

}  // namespace kerntime
