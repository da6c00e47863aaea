// How the probe follows a program into the programs that it starts, and what is left in the log folder where it cannot.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <string_view>

#include "base/text.hpp"
#include "wire/path.hpp"

namespace kerntime::wire {

inline constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";
inline constexpr const char* kAnyLinkOrder = "verify_asan_link_order=0";  // or ASan insists on being loaded first

// "unseen.ID" is a symbolic link, whose target holds a program that ran without the probe, its working folder and its
// arguments. A link is made in one step and needs no descriptor. On a full disk, it is an empty file instead.
inline constexpr const char* kUnseenPrefix = "unseen.";
inline constexpr char kUnseenSeparator = '\x1f';

// Such a program finds its ID in this variable. If it hands its environment to one that the probe can enter, that
// leaves "passed.ID".
inline constexpr const char* kUnseenVariable = "KERNTIME_UNSEEN";
inline constexpr const char* kPassedPrefix = "passed.";

// Returns the ID, which is the same whenever the same command is started. It is safe between vfork and exec.
inline std::int64_t note_unseen(std::string_view log_folder, std::string_view program, const char* const* arguments) {
  std::array<char, PATH_MAX> folder{};
  const std::string_view separator(&kUnseenSeparator, 1);
  Path target;
  target << program << separator << (getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "");
  for (; arguments != nullptr && *arguments != nullptr; ++arguments) {
    if (target.view().size() + std::string_view(*arguments).size() + 2 < PATH_MAX) target << separator << *arguments;
  }
  const auto id = static_cast<std::int64_t>(std::hash<std::string_view>{}(target.view()) >> 1U);
  Path link;
  link << log_folder << "/" << kUnseenPrefix << id;
  if (symlink(target.c_str(), link.c_str()) != 0) mknod(link.c_str(), S_IFREG | 0600, 0);
  return id;
}

inline bool is_system_program(std::string_view path) {
  return starts_with_any(path, {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/libexec/"});
}

// What such a program does depends on its script, and its own code says nothing about that.
inline bool is_interpreter(std::string_view path) {
  const std::string_view name = file_name(path);
  const std::string_view stem(name.data(), name.find_last_not_of("0123456789.") + 1);
  return name.starts_with("python3.") ||
         is_any_of(stem, {"python", "platform-python", "pypy", "node", "java", "julia", "perl", "ruby", "bash", "dash",
                          "zsh", "sh", "make", "R", "MATLAB"});
}

}  // namespace kerntime::wire
