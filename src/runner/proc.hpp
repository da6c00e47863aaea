// What /proc says of other processes. One may end at any moment, and then has nothing.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime::proc {

std::filesystem::path path_of(pid_t pid, const char* name);

std::vector<std::string> fields_of(pid_t pid, const char* name, char separator);

// Whether the path of a file that it has mapped contains this text.
bool has_mapped(pid_t pid, std::string_view text);

struct Status {
  char state = 'X';
  pid_t parent = 0;
  std::uint64_t started = 0;  // clock ticks after the boot
};
Status status_of(pid_t pid);

// The numbers that names in the folder end with: all of a name in /proc, and what follows the dot among logs.
std::set<pid_t> pids_in(const std::filesystem::path& folder = "/proc");

}  // namespace kerntime::proc
