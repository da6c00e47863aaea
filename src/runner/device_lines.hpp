// The source lines of a kernel's instructions, from the line table that -lineinfo puts into a cubin.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime {

struct DeviceLine {
  std::uint64_t offset = 0;  // in the kernel's code. It holds until the next one's
  std::string file;
  std::uint32_t line = 0;
};

// In order. Code that was inlined from an installed header has the line of the user's that called it.
std::vector<DeviceLine> device_lines(const std::string& cubin, std::string_view mangled_name);

}  // namespace kerntime
