// Records in the process log that tell the source which ran from what is on disk when the run has ended.
#pragma once

#include <cstdint>

#include "wire/log.hpp"

namespace kerntime::wire {

// When the program was started, in nanoseconds since 1970. A forked child runs the program of its parent.
struct alignas(kWord) ProgramStart {
  static constexpr Tag kTag{0x100};
  Header header;
  std::int64_t time;
};

// One of the user's Python files, as it was when it first had a part in a call. Followed by its path.
struct alignas(kWord) SourceFile {
  static constexpr Tag kTag{0x101};
  Header header;
  std::uint32_t bytes;
  Flag changed_since_start;  // so Python may have read another text
};

// Followed by the next piece of the text of the last SourceFile.
struct alignas(kWord) SourceText {
  static constexpr Tag kTag{0x102};
  Header header;
  std::uint32_t bytes;
};

}  // namespace kerntime::wire
