#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace kerntime::probe {

// Whether a module's ELF image names the driver's functions by which a kernel launches a kernel or a graph.
inline bool launches_from_gpu(std::string_view image) {
  const auto read = [&](auto& record, std::uint64_t at) {
    if (at > image.size() || image.size() - at < sizeof record) return false;
    std::memcpy(&record, image.data() + at, sizeof record);
    return true;
  };
  Elf64_Ehdr header{};
  if (!image.starts_with(ELFMAG) || !read(header, 0)) return false;
  for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section{};
    if (!read(section, header.e_shoff + i * sizeof section) || section.sh_type != SHT_SYMTAB) continue;
    if (!read(section, header.e_shoff + section.sh_link * sizeof section) || section.sh_offset > image.size()) break;
    const std::size_t bytes = std::min<std::size_t>(section.sh_size, image.size() - section.sh_offset);
    const auto names = [&](std::string_view name) {  // with its last zero
      return memmem(image.data() + section.sh_offset, bytes, name.data(), name.size() + 1) != nullptr;
    };
    return names("__cudaCDP2LaunchDeviceV2") || names("__cudaCDP2LaunchDevice") || names("cudaLaunchDeviceV2") ||
           names("cudaGraphLaunch");
  }
  return false;
}

}  // namespace kerntime::probe
