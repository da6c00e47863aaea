// What a loaded module's ELF image tells of its kernels. Whatever is damaged or missing counts as absent.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace kerntime::probe {

class DeviceCode {
 public:
  explicit DeviceCode(std::string_view image)
      : image_(image), header_(image.starts_with(ELFMAG) ? read<Elf64_Ehdr>(0) : Elf64_Ehdr{}) {}

  // Whether it names the driver's functions by which a kernel launches a kernel or a graph. Those leave no record.
  [[nodiscard]] bool launches_from_gpu() const {
    for (std::uint64_t i = 0; i < header_.e_shnum; ++i) {
      if (section(i).sh_type != SHT_SYMTAB) continue;
      const std::string_view symbols = bytes_of(section(section(i).sh_link));
      return names(symbols, "__cudaCDP2LaunchDeviceV2") || names(symbols, "__cudaCDP2LaunchDevice") ||
             names(symbols, "cudaLaunchDeviceV2") || names(symbols, "cudaGraphLaunch");
    }
    return false;
  }

  // Those that were built with -G, which alone has the table of registers. A link may have joined them with others.
  template <class Visit>
  void each_debug_function(Visit visit) const {
    constexpr std::string_view kCode = ".text.";
    std::string_view registers;
    for (std::uint64_t i = 0; i < header_.e_shnum; ++i) {
      if (name_of(i) == ".nv_debug_info_reg_sass") registers = bytes_of(section(i));
    }
    for (std::uint64_t i = 0; !registers.empty() && i < header_.e_shnum; ++i) {
      std::string_view name = name_of(i);
      if (!name.starts_with(kCode)) continue;
      name.remove_prefix(kCode.size());
      if (names(registers, name)) visit(name);
    }
  }

 private:
  template <class Record>
  [[nodiscard]] Record read(std::uint64_t at) const {
    Record record{};
    if (at <= image_.size() && image_.size() - at >= sizeof record) std::memcpy(&record, &image_[at], sizeof record);
    return record;
  }

  [[nodiscard]] Elf64_Shdr section(std::uint64_t index) const {
    return read<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr));
  }

  [[nodiscard]] std::string_view bytes_of(const Elf64_Shdr& section) const {
    if (section.sh_offset >= image_.size()) return {};
    return {&image_[section.sh_offset], std::min<std::size_t>(section.sh_size, image_.size() - section.sh_offset)};
  }

  // A zero follows it, unless it is empty.
  [[nodiscard]] std::string_view name_of(std::uint64_t index) const {
    std::string_view rest = bytes_of(section(header_.e_shstrndx));
    rest.remove_prefix(std::min<std::size_t>(section(index).sh_name, rest.size()));
    const std::size_t end = rest.find('\0');
    return {rest.data(), end != std::string_view::npos ? end : 0};
  }

  // With the zero that follows the name.
  static bool names(std::string_view bytes, std::string_view name) {
    return !bytes.empty() && memmem(bytes.data(), bytes.size(), name.data(), name.size() + 1) != nullptr;
  }

  std::string_view image_;
  Elf64_Ehdr header_;
};

}  // namespace kerntime::probe
