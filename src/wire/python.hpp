// CPython's own structures, which the probe reads from inside a process and the sampler from outside.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "wire/path.hpp"

namespace kerntime::wire::python {

// Offsets in bytes.
struct Layout {
  int minor;
  int thread_frame, then_frame;  // from the thread's state to its innermost frame, in one step or two
  int frame_caller, frame_code, frame_instruction, frame_owner;
  int code_name, code_instructions, code_size, code_file, code_first_line, code_lines, code_version;
  int ascii_text, other_text;
};

inline constexpr auto kLayouts = std::to_array<Layout>({
#include "wire/python_layouts.def"
});

inline constexpr int kNone = -1;
inline constexpr int kType = 8, kSize = 16, kTypeSize = 32, kBytes = 32, kTextState = 32;

inline constexpr std::uint8_t kFirstOwnerInC = 3;  // of a frame that the interpreter adds where C calls Python
inline constexpr std::uintptr_t kTagBits = 3;      // in a frame's pointer to its code
inline constexpr std::size_t kDeepest = 256;       // frames beyond these are left out

// Of CPython 3.minor, or null.
inline const Layout* layout_of(std::int64_t minor) {
  const auto* found = std::ranges::find(kLayouts, minor, &Layout::minor);
  return found != kLayouts.end() ? found : nullptr;
}

struct Text {
  std::string_view bytes;
  unsigned width;  // of a character
};

struct TextForm {
  int start;
  unsigned width;  // 0 for a subclass of str, which keeps its characters elsewhere
};

inline TextForm form_of_text(const Layout& at, unsigned state) {
  const unsigned width = (state >> 2U) & 7U;
  return {(state & 64U) != 0 ? at.ascii_text : at.other_text,
          (state & 32U) != 0 && width != 3 && width <= 4 ? width : 0};
}

// A file name that is not UTF-8 reaches Python with each stray byte as a surrogate.
inline std::string_view encode(Text text, Path& out) {
  out.clear();
  const auto put = [&](std::uint32_t value) {
    const auto byte = static_cast<char>(value);
    out << std::string_view(&byte, 1);
  };
  for (std::size_t at = 0; at < text.bytes.size(); at += text.width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &text.bytes[at], text.width);
    if (point < 0x80 || (point >= 0xDC80 && point <= 0xDCFF)) {
      put(point);
      continue;
    }
    unsigned following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    put((0xFF80U >> following) | (point >> (6 * following)));
    while (following-- > 0) put(0x80U | ((point >> (6 * following)) & 63U));
  }
  return out.view();
}

}  // namespace kerntime::wire::python
