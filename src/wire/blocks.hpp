// How a program has a block of its own checked, and how a library of ours measures inside a recorded program.
// python/kerntime/_blocks.py mirrors the part on blocks.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdint>

#include "wire/log.hpp"
#include "wire/path.hpp"

namespace kerntime::wire {

inline constexpr const char* kBlocksOnlyVariable = "KERNTIME_BLOCKS_ONLY";  // 1 if nothing else is recorded

// A socket in the log folder. It takes "FOLDER FROM UNTIL", and answers with JSON. Each side then ends its stream.
inline constexpr const char* kBlockSocket = "blocks";

// A socket's path is limited to 107 bytes, which TMPDIR alone may exceed, so it goes through the open folder.
inline sockaddr_un block_socket_in(int folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  Path path;
  (path << "/proc/self/fd/" << folder << "/" << kBlockSocket)
      .view()
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

enum class BlockState : std::int32_t { open, in_rerun, in_window, stopped };

struct Block {
  std::int64_t from, until;  // on the monotonic clock
  char* answer;              // the runner's, or null if it gave none. It lasts until the block is left
};

// In the process log, once the process has a context: the pids of its parent, of that one's, and so on. Zeros follow.
struct alignas(kWord) Ancestors {
  static constexpr Tag kTag{0x300};
  Header header;
  std::array<std::int32_t, 15> pids;
};

enum class Loan : std::int32_t {
  none,  // the probe does not have CUPTI
  lent,  // it wants CUPTI back, and that must stay in the driver meanwhile
  kept,  // its records of whole graphs could not be started again
};

// The probe's functions `Loan()` and `void()`. Between the two it logs only the calls that make or release a handle.
inline constexpr const char* kPauseSymbol = "kerntime_pause_recording";
inline constexpr const char* kResumeSymbol = "kerntime_resume_recording";

}  // namespace kerntime::wire
