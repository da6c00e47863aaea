#include "measure/cubin.hpp"

#include <functional>

#include "base/names.hpp"
#include "measure/elf_image.hpp"

namespace kerntime::measure {
namespace {

void note_call(KernelCode& code, const ElfImage::Symbol& symbol) {
  if (symbol.entry.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC) return;
  if (contains_any(symbol.name, {"malloc", "free"})) {
    code.uses_heap = true;
  } else if (contains(symbol.name, "_cnp") || symbol.name.starts_with("cnp")) {  // the second in CUDA 11
    code.has_children = true;
  } else if (!contains_any(symbol.name, {"vprintf", "__assertfail"})) {
    code.calls_driver = true;
  }
}

}  // namespace

Cubin read_cubin(std::string_view image) {
  const ElfImage elf(image);
  const std::vector<ElfImage::Symbol> symbols = elf.symbols();
  Cubin cubin;
  for (const auto& [name, entry] : symbols) {
    if (entry.st_size != 0 && entry.st_shndx < elf.sections.size() &&
        elf.sections[entry.st_shndx].name.starts_with(".nv.global")) {
      cubin.variables.emplace_back(name);
    }
  }

  constexpr std::string_view kText = ".text.", kInfo = ".nv.info.";
  for (const ElfImage::Section& section : elf.sections) {
    if (section.name.starts_with(kText)) {
      cubin.kernels[std::string(section.name.substr(kText.size()))].digest =
          std::hash<std::string_view>{}(section.bytes);
    }
    if (!section.name.starts_with(kInfo)) continue;
    KernelCode& code = cubin.kernels[std::string(section.name.substr(kInfo.size()))];
    for (const Attribute& attribute : attributes_in(section.bytes)) {
      for (std::size_t i = 0; attribute.kind == Attribute::kExternals && i < attribute.words(); ++i) {
        if (attribute.word(i) < symbols.size()) note_call(code, symbols[attribute.word(i)]);
      }
    }
  }
  return cubin;
}

}  // namespace kerntime::measure
