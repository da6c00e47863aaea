#include "runner/logs/elf_file.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include "base/names.hpp"

namespace kerntime {
namespace {

constexpr Dwfl_Callbacks kCallbacks = {.find_elf = dwfl_build_id_find_elf,
                                       .find_debuginfo = dwfl_standard_find_debuginfo,
                                       .section_address = dwfl_offline_section_address};

template <class Span>
const Span* enclosing(const std::vector<Span>& sorted, Dwarf_Addr address) {
  const auto after = std::ranges::upper_bound(sorted, address, {}, &Span::start);
  return after != sorted.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

template <class Scope>
void add_ranges(Dwarf_Die& die, std::vector<Scope>& scopes) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
    if (start != 0) scopes.push_back({start, end, die});  // the linker leaves discarded code at 0
  }
}

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child)) visit(child);
}

// A lambda's code is described inside the function that defines it, so the search goes to any depth.
template <class Scope>
void collect_functions(Dwarf_Die& parent, std::vector<Scope>& functions) {
  for_each_child(parent, [&](Dwarf_Die& child) {
    if (dwarf_tag(&child) == DW_TAG_subprogram) add_ranges(child, functions);
    collect_functions(child, functions);
  });
}

// Outermost first.
void collect_inlined(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& inlined) {
  for_each_child(parent, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_lexical_block) collect_inlined(child, address, inlined);
    if (tag != DW_TAG_inlined_subroutine || dwarf_haspc(&child, address) != 1) return;
    inlined.push_back(child);
    collect_inlined(child, address, inlined);
  });
}

std::string text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

// GCC may split a function and inline the part back, which then seems to be called from the function's own first line.
bool is_part_of(Dwarf_Die whole, Dwarf_Die part) {
  return text_of(whole, DW_AT_name) == text_of(part, DW_AT_name) &&
         text_of(whole, DW_AT_linkage_name) == text_of(part, DW_AT_linkage_name) &&
         number_of(whole, DW_AT_decl_line) == number_of(part, DW_AT_decl_line) &&
         number_of(whole, DW_AT_decl_column) == number_of(part, DW_AT_decl_column) &&
         number_of(part, DW_AT_call_line) == number_of(part, DW_AT_decl_line) &&
         number_of(part, DW_AT_call_column) == number_of(part, DW_AT_decl_column);
}

std::string full_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  return (std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

}  // namespace

ElfFile::ElfFile(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
  if (session_ == nullptr) return;
  module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

std::string ElfFile::build_id() const {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int count = module_ != nullptr ? dwfl_module_build_id(module_, &bytes, &address) : 0;
  return fmt::format("{:02x}", fmt::join(std::span(bytes, static_cast<std::size_t>(std::max(count, 0))), ""));
}

bool ElfFile::needs(std::string_view library) const {
  GElf_Addr bias = 0;
  Elf* elf = module_ != nullptr ? dwfl_module_getelf(module_, &bias) : nullptr;
  for (Elf_Scn* section = nullptr; elf != nullptr && (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry) != nullptr; ++i) {
      const char* name = entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : nullptr;
      if (name != nullptr && library == name) return true;
    }
  }
  return false;
}

std::vector<Symbolized> ElfFile::frames_at(std::uint64_t address, bool with_lines) {
  if (module_ == nullptr) return {{}};
  const Dwarf_Addr call = address - 1;  // the return address may already belong to the next line
  std::vector<Symbolized> frames = {{.function = function_at(call)}};
  if (with_lines) add_lines(call, frames);
  return frames;
}

const ElfFile::Symbol* ElfFile::symbol_at(Dwarf_Addr address) {
  if (!std::exchange(symbols_read_, true)) {
    const int count = dwfl_module_getsymtab(module_);
    for (int i = 1; i < count; ++i) {
      GElf_Sym symbol;
      GElf_Addr start = 0;
      const char* name = dwfl_module_getsym_info(module_, i, &symbol, &start, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) {
        symbols_.push_back({start, start + symbol.st_size, name});
      }
    }
    std::ranges::stable_sort(symbols_, {}, &Symbol::start);
  }
  return enclosing(symbols_, address);
}

std::string ElfFile::function_at(Dwarf_Addr address) {
  const Symbol* symbol = symbol_at(address);
  if (symbol == nullptr) return {};
  const std::string_view name = symbol->name;
  return demangle(std::string(name.substr(0, name.find_first_of(".@"))));  // drop .cold, .isra.0 and versions
}

const std::vector<ElfFile::Scope>& ElfFile::functions_of(Dwarf_Die& unit) {
  const auto [entry, added] = functions_.try_emplace(dwarf_dieoffset(&unit));
  if (added) {
    collect_functions(unit, entry->second);
    std::ranges::sort(entry->second, {}, &Scope::start);
  }
  return entry->second;
}

void ElfFile::add_lines(Dwarf_Addr address, std::vector<Symbolized>& frames) {
  Dwarf_Addr bias = 0;
  if (dwfl_module_getdwarf(module_, &bias) == nullptr) return;
  address -= bias;
  if (!std::exchange(units_read_, true)) {
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
      add_ranges(*unit, units_);
    }
    std::ranges::sort(units_, {}, &Scope::start);
  }
  const Scope* found = enclosing(units_, address);
  if (found == nullptr) return;
  Dwarf_Die unit = found->die;
  Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
  Dwarf_Files* files = nullptr;
  int number = 0;
  if (dwarf_lineno(line, &number) != 0 || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return;

  std::vector<Dwarf_Die> inlined;
  if (const Scope* function = enclosing(functions_of(unit), address)) {
    Dwarf_Die die = function->die;
    inlined.push_back(die);
    collect_inlined(die, address, inlined);
    inlined.erase(std::unique(inlined.begin(), inlined.end(), is_part_of), inlined.end());
    inlined.erase(inlined.begin());
  }
  // An inlined function knows where it was called from, which is the place of the frame outside it.
  for (Dwarf_Die& die : inlined) {
    frames.back().file = full_path(unit, dwarf_filesrc(files, number_of(die, DW_AT_call_file), nullptr, nullptr));
    frames.back().line = static_cast<std::uint32_t>(number_of(die, DW_AT_call_line));
    const std::string linkage_name = text_of(die, DW_AT_linkage_name);
    frames.push_back({.function = linkage_name.empty() ? text_of(die, DW_AT_name) : demangle(linkage_name)});
  }
  frames.back().file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
  frames.back().line = static_cast<std::uint32_t>(number);
  std::ranges::reverse(frames);
}

}  // namespace kerntime
