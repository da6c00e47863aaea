// The part of ElfFile that reads code.
#include <algorithm>
#include <utility>

#include "base/names.hpp"
#include "runner/logs/elf_file.hpp"

namespace kerntime {
namespace {

// The slot through which the linker's stub for an imported function jumps.
std::optional<std::uint64_t> slot_of_stub(std::span<const unsigned char> code, std::uint64_t address) {
  for (std::size_t at = 0; at < code.size(); ++at) {  // each linker puts something else before the jump
    const std::optional<Branch> jump = processor::branch_at(code.subspan(at), address + at);
    if (jump && jump->kind == Branch::Kind::jump && jump->through_slot) return jump->target;
  }
  return std::nullopt;
}

}  // namespace

std::span<const unsigned char> ElfFile::code_at(std::uint64_t address, std::uint64_t most_bytes) const {
  Dwarf_Addr bias = 0;
  Elf_Scn* section = module_ != nullptr ? dwfl_module_address_section(module_, &address, &bias) : nullptr;
  const Elf_Data* data = elf_getdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr || address > data->d_size) return {};
  return {static_cast<const unsigned char*>(data->d_buf) + address, std::min(most_bytes, data->d_size - address)};
}

void ElfFile::read_imports() {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  for (Elf_Scn* section = nullptr; elf != nullptr && (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    GElf_Shdr symbols_header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_RELA) continue;
    Elf_Scn* symbols = elf_getscn(elf, header.sh_link);
    if (gelf_getshdr(symbols, &symbols_header) == nullptr) continue;
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(elf_getdata(section, nullptr), i, &entry) != nullptr; ++i) {
      GElf_Sym symbol;
      if (processor::fills_slot(GELF_R_TYPE(entry.r_info)) &&
          gelf_getsym(elf_getdata(symbols, nullptr), static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) != nullptr) {
        imports_[entry.r_offset + bias] = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
      }
    }
  }
}

std::optional<Callee> ElfFile::callee_of(const Branch& branch) {
  std::optional<std::uint64_t> slot = branch.target;
  if (!branch.through_slot) {
    if (const Symbol* symbol = symbol_at(branch.target)) {
      if (symbol->start != branch.target) return std::nullopt;
      return Callee{function_at(branch.target), branch.target, branch.next};
    }
    slot = slot_of_stub(code_at(branch.target, processor::kLongestStub), branch.target);
  }
  if (slot && !std::exchange(imports_read_, true)) read_imports();
  const auto import = slot ? imports_.find(*slot) : imports_.end();
  if (import == imports_.end() || import->second == nullptr) return std::nullopt;
  return Callee{demangle(import->second), 0, branch.next, import->second};
}

std::vector<Callee> ElfFile::branches_from(std::uint64_t address, std::uint64_t most_bytes, Branch::Kind kind) {
  const Symbol* function = module_ != nullptr ? symbol_at(address) : nullptr;
  if (function == nullptr) return {};
  const auto code = code_at(address, std::min(most_bytes, function->end - address));
  std::vector<Callee> found;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::optional<Branch> branch = processor::branch_at(code.subspan(at), address + at);
    if (!branch || branch->kind != kind) continue;
    if (std::optional<Callee> callee = callee_of(*branch)) found.push_back(std::move(*callee));
  }
  return found;
}

std::vector<std::string> ElfFile::calls_after(std::uint64_t address) {
  constexpr std::uint64_t kWindow = 96;
  std::vector<std::string> names;
  for (Callee& callee : branches_from(address, kWindow, Branch::Kind::call)) {
    if (callee.start != 0) names.push_back(std::move(callee.function));
  }
  return names;
}

std::vector<Callee> ElfFile::jumps_from(std::uint64_t function) {
  return branches_from(function, UINT64_MAX, Branch::Kind::jump);
}

std::vector<Callee> ElfFile::callees_of(std::uint64_t function) {
  std::vector<Callee> all = branches_from(function, UINT64_MAX, Branch::Kind::call);
  std::ranges::move(jumps_from(function), std::back_inserter(all));
  return all;
}

bool ElfFile::reads_cycle_counter(std::uint64_t function) {
  const Symbol* symbol = module_ != nullptr ? symbol_at(function) : nullptr;
  return symbol != nullptr && processor::has_cycle_read(code_at(function, symbol->end - function));
}

std::optional<Callee> ElfFile::called_before(std::uint64_t address) {
  for (std::uint64_t bytes = processor::kShortestCall; bytes <= processor::kLongestCall; ++bytes) {
    const std::optional<Branch> call = processor::branch_at(code_at(address - bytes, bytes), address - bytes);
    if (!call || call->kind != Branch::Kind::call || call->next != address) continue;
    if (std::optional<Callee> callee = callee_of(*call)) return callee;
  }
  return std::nullopt;
}

std::uint64_t ElfFile::start_of(std::string_view symbol) {
  if (module_ == nullptr) return 0;
  symbol_at(0);
  if (starts_.empty()) {
    for (const Symbol& each : symbols_) starts_.try_emplace(each.name, each.start);
  }
  const auto found = starts_.find(symbol);
  return found != starts_.end() ? found->second : 0;
}

std::uint64_t ElfFile::start_of_caller(std::uint64_t return_address) {
  const Symbol* function = module_ != nullptr ? symbol_at(return_address - 1) : nullptr;
  return function != nullptr ? function->start : 0;
}

}  // namespace kerntime
