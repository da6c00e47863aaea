// What a program does to files, as the extended probe notes it for commands that rerun the program.
//
// The first run is only watched, and its journal shows whether a rerun would find the same input. A rerun writes to
// private copies of the files that exist. What it makes, moves or removes is noted first, so that it can be undone.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string_view>

namespace kerntime::wire {

inline constexpr const char* kJournalVariable = "KERNTIME_JOURNAL";  // a folder, by its canonical path
inline constexpr const char* kRerunVariable = "KERNTIME_RERUN";      // set in a rerun
inline constexpr std::string_view kJournalFile = "journal";
inline constexpr std::string_view kJournalLostMarker = "journal-lost";  // an event could not be noted
inline constexpr std::string_view kKeptPrefix = ".kerntime-kept.";      // a user's file that a rerun has removed

// All zeros if there is no such file.
struct FileState {
  std::uint64_t device = 0, inode = 0;
  std::int64_t bytes = 0, modified = 0;
  std::uint64_t mode = 0;

  static FileState of(const struct stat& status) {
    return {status.st_dev, status.st_ino, status.st_size,
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec, status.st_mode};
  }
  [[nodiscard]] bool exists() const { return mode != 0; }
  bool operator==(const FileState&) const = default;
};

enum class FileAct : std::uint32_t {
  read,           // only in the first run, and even if the file is not there
  read_terminal,  // as its standard input. There is no path
  write,          // to a file that exists. In a rerun, `other` is its private copy, if it has one
  create,
  remove,   // in a rerun, `other` is where the file is kept, unless it is a folder
  discard,  // a rerun has removed what it had made
  move,     // to `other`
  refuse,   // a rerun could not do something to this path harmlessly, and was ended
};

// Followed by the canonical path, and then the other path.
struct FileEvent {
  FileAct act = FileAct::read;
  std::int32_t open_flags = 0;
  FileState before;
  std::uint32_t path_bytes = 0, other_bytes = 0;
};

}  // namespace kerntime::wire
