#include "runner/sampler/frame_rules.hpp"

#include <dwarf.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <utility>

#include "runner/descriptor.hpp"
#include "runner/processor.hpp"

#include "measure/elf_image.hpp"

namespace kerntime {

using measure::record_at;
using processor::kFramePointer, processor::kStackPointer;

namespace {

// The kernel's code for reading clocks has no file, but is the same in every process.
Elf* open_elf(const std::string& path) {
  elf_version(EV_CURRENT);
  if (auto* own = reinterpret_cast<Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR)); own != nullptr && path == "[vdso]") {
    static std::string copy(reinterpret_cast<char*>(own), own->e_shoff + std::size_t{own->e_shnum} * own->e_shentsize);
    return elf_memory(copy.data(), copy.size());
  }
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return nullptr;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Elf* elf = elf_begin(file.number(), ELF_C_READ_MMAP, nullptr);
  if (elf != nullptr) elf_cntl(elf, ELF_C_FDDONE);
  return elf;
}

// Where the frame keeps its caller's value of a register, from its base.
std::optional<std::int64_t> saved_at(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0 || count != 2 ||
      steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst)
    return std::nullopt;
  return static_cast<std::int64_t>(steps[1].number);
}

}  // namespace

FrameRules::FrameRules(const std::string& path)
    : elf_(open_elf(path), elf_end), tables_(elf_ ? dwarf_getcfi_elf(elf_.get()) : nullptr, dwarf_cfi_end) {
  for (GElf_Phdr segment; elf_ && gelf_getphdr(elf_.get(), static_cast<int>(segments_.size()), &segment) != nullptr;)
    segments_.push_back(segment);
}

std::optional<std::uint64_t> FrameRules::address_of(std::uint64_t file_offset) const {
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
      return segment.p_vaddr + (file_offset - segment.p_offset);
  }
  return std::nullopt;
}

// To the end of the segment.
std::string_view FrameRules::bytes_at(std::uint64_t address) const {
  std::size_t size = 0;
  const char* start = elf_rawfile(elf_.get(), &size);
  for (const GElf_Phdr& segment : segments_) {
    const std::uint64_t into = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && into < segment.p_filesz && segment.p_offset + into < size)
      return std::string_view(start, size).substr(segment.p_offset + into, segment.p_filesz - into);
  }
  return {};
}

// Every linker sorts the functions in .eh_frame_hdr as pairs of 32-bit offsets. A stripped file has that too.
std::uint64_t FrameRules::start_of_function(std::uint64_t address) const {
  constexpr std::size_t kCountAt = 8, kPairsAt = 12, kPair = 8;
  const auto header = std::ranges::find(segments_, Elf64_Word{PT_GNU_EH_FRAME}, &GElf_Phdr::p_type);
  const std::string_view table = header != segments_.end() ? bytes_at(header->p_vaddr) : "";
  if (!table.starts_with("\x01\x1B\x03\x3B")) return 0;
  const auto start = [&](std::size_t at) {
    return header->p_vaddr + record_at<std::int32_t>(table, kPairsAt + at * kPair);
  };
  std::size_t low = 0;
  for (std::size_t high = record_at<std::uint32_t>(table, kCountAt); high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    (start(middle) <= address ? low : high) = middle;
  }
  return start(low);
}

std::optional<FrameRule> FrameRules::find(std::uint64_t address) const {
  constexpr std::uint64_t kLongestPrologue = 64;
  Dwarf_Frame* frame = nullptr;
  if (!tables_ || dwarf_cfi_addrframe(tables_.get(), address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<void, void (*)(void*)> owner(frame, std::free);
  Dwarf_Op* base = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &base, &count) != 0 || count != 1 || base->atom != DW_OP_bregx ||
      (std::cmp_not_equal(base->number, kFramePointer) && std::cmp_not_equal(base->number, kStackPointer)))
    return std::nullopt;
  FrameRule rule{std::cmp_equal(base->number, kFramePointer), static_cast<std::int64_t>(base->number2),
                 saved_at(frame, kFramePointer), saved_at(frame, processor::kReturnAddress)};
  if (!processor::is_place_of_return_address(rule.saved_return_address)) return std::nullopt;
  if (!rule.from_frame_pointer) return rule;
  std::int64_t saved_bytes = 0;
  for (const int number : processor::kKeptForCaller)
    saved_bytes = std::max(saved_bytes, -saved_at(frame, number).value_or(0));
  const std::uint64_t start = start_of_function(address);
  rule.from_stack_pointer =
      processor::size_of_frame(bytes_at(start).substr(0, std::min(address - start, kLongestPrologue)), saved_bytes);
  return rule;
}

const std::optional<FrameRule>& FrameRules::at(std::uint64_t address) {
  const auto [entry, added] = rules_.try_emplace(address);
  if (added) entry->second = find(address);
  return entry->second;
}

}  // namespace kerntime
