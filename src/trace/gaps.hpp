// What kept a run as a whole from being seen. A Notice is the same for one process.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kerntime {

enum class GapKind : std::uint8_t { unseen_process };

// Recordings store a kind by its name here, so a released name never changes.
constexpr auto names(GapKind /*of*/) { return std::to_array<std::string_view>({"unseen_process"}); }

struct Gap {
  GapKind kind = GapKind::unseen_process;
  std::string text;  // the program or the file that it is about
};

}  // namespace kerntime
