#include "runner/device_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/version.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "measure/elf_image.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kSetAddressBytes = 3;  // of that opcode, before its operand

// The rows of one function, which begin by setting their address.
struct Sequence {
  std::size_t table = 0, field = 0;      // where the line table is in the cubin, and that address in the table
  std::optional<std::uint64_t> address;  // if it is a part of the kernel
};

std::vector<Sequence> sequences_in(std::string_view cubin, std::string_view mangled_name) {
  const measure::ElfImage elf(cubin);
  const std::vector symbols = elf.symbols();
  const std::string code = ".text." + std::string(mangled_name);
  std::vector<Sequence> found;
  for (const measure::ElfImage::Section& section : elf.sections) {
    const bool has_addends = section.name == ".rela.debug_line";
    if ((!has_addends && section.name != ".rel.debug_line") || section.header.sh_info >= elf.sections.size()) continue;
    const std::string_view table = elf.sections[section.header.sh_info].bytes;
    const std::size_t size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (std::size_t at = 0; at + size <= section.bytes.size(); at += size) {
      const auto entry = measure::record_at<Elf64_Rel>(section.bytes, at);
      const std::string_view field = measure::part(table, entry.r_offset, sizeof(std::uint64_t));
      if (ELF64_R_SYM(entry.r_info) >= symbols.size() || field.size() != sizeof(std::uint64_t) ||
          entry.r_offset < kSetAddressBytes)
        continue;
      found.push_back({static_cast<std::size_t>(table.data() - cubin.data()), entry.r_offset});
      const Elf64_Sym symbol = symbols[ELF64_R_SYM(entry.r_info)].entry;
      if (symbol.st_shndx >= elf.sections.size() || elf.sections[symbol.st_shndx].name != code) continue;
      found.back().address = symbol.st_value + measure::record_at<std::uint64_t>(has_addends ? section.bytes : field,
                                                                                 has_addends ? at + sizeof entry : 0);
    }
  }
  std::ranges::sort(found, {}, &Sequence::field);
  return found;
}

// All functions start at address 0, and nvcc numbers the rows that inlined code refers to within each sequence, where
// libdw numbers them within a unit. So the unit's other sequences become opcodes that do nothing. Returns its offset.
std::size_t leave_only(const Sequence& wanted, const std::vector<Sequence>& all, std::string& cubin) {
  std::size_t unit = 0;
  std::size_t end = 0;
  while (end <= wanted.field) {
    unit = end;
    end += sizeof(std::uint32_t) + measure::record_at<std::uint32_t>(cubin, wanted.table + unit);
  }
  end = std::min(end, cubin.size() - wanted.table);
  const auto blank = [&](std::size_t from, std::size_t to) {
    if (from < to) std::fill_n(&cubin[wanted.table + from], to - from, DW_LNS_set_basic_block);
  };
  const auto next = std::ranges::upper_bound(all, wanted.field, {}, &Sequence::field);
  blank(std::ranges::lower_bound(all, unit, {}, &Sequence::field)->field - kSetAddressBytes,
        wanted.field - kSetAddressBytes);
  if (next != all.end()) blank(next->field - kSetAddressBytes, end);
  std::fill_n(&cubin[wanted.table + wanted.field], sizeof(std::uint64_t), 0);
  return unit;
}

std::string file_of(Dwarf_Line* line) {
  const char* file = dwarf_linesrc(line, nullptr, nullptr);
  return file != nullptr ? file : "";
}

// The toolkit's headers can lie anywhere, and are known by the folders round them.
bool is_users(const std::string& file) {
  return !is_installed_source(file) &&
         !contains_any(file, {"/bin/../", "/targets/x86_64-linux/", "/targets/sbsa-linux/"});
}

DeviceLine users_line([[maybe_unused]] Dwarf_Lines* lines, Dwarf_Line* line) {
#if _ELFUTILS_PREREQ(0, 186)
  constexpr int kDeepest = 256;
  for (int depth = 0; depth < kDeepest && !is_users(file_of(line)) && dwarf_linecontext(lines, line) != nullptr;
       ++depth)
    line = dwarf_linecontext(lines, line);
#endif
  int number = 0;
  dwarf_lineno(line, &number);
  return {0, file_of(line), static_cast<std::uint32_t>(number)};
}

void add_rows(std::string cubin, const Sequence& wanted, const std::vector<Sequence>& all,
              std::vector<DeviceLine>& found) {
  Dwarf_Off unit = leave_only(wanted, all, cubin);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(cubin.data(), cubin.size()), elf_end);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      elf ? dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
  Dwarf_CU* owner = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (!dwarf || dwarf_next_lines(dwarf.get(), unit, &unit, &owner, nullptr, nullptr, &lines, &count) != 0) return;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    Dwarf_Addr address = 0;
    bool is_end = true;
    if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineendsequence(line, &is_end) != 0 || is_end) continue;
    found.push_back(users_line(lines, line));
    found.back().offset = wanted.address.value_or(0) + address;
  }
}

}  // namespace

std::vector<DeviceLine> device_lines(const std::string& cubin, std::string_view mangled_name) {
  constexpr std::size_t kMostFunctions = 64;
  const std::vector<Sequence> sequences = sequences_in(cubin, mangled_name);
  std::vector<DeviceLine> found;
  std::size_t functions = 0;
  for (const Sequence& each : sequences) {
    if (each.address && functions++ < kMostFunctions) add_rows(cubin, each, sequences, found);
  }
  std::ranges::stable_sort(found, {}, &DeviceLine::offset);
  return found;
}

}  // namespace kerntime
