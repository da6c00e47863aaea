// What kept a run as a whole from being seen. A Notice is the same for one process.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kerntime {

enum class GapKind : std::uint8_t {
  unseen_process,      // the probe could not enter a program that may have used the GPU
  background_process,  // such a program was still running when the recording was made
  changed_source,      // the file is not known to be the one that ran
  damaged_log,         // the program overwrote its log, so its calls are left out
  child_of_block,      // a process that a block started used the GPU
};

// Recordings store a kind by its number, so a new one goes at the end.
constexpr auto names(GapKind /*of*/) {
  return std::to_array<std::string_view>(
      {"unseen_process", "background_process", "changed_source", "damaged_log", "child_of_block"});
}

struct Gap {
  GapKind kind = GapKind::unseen_process;
  std::string text;  // the program or the file that it is about
};

}  // namespace kerntime
