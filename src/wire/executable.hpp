// Whether the dynamic loader would put the probe into a program. All of it is safe between vfork and exec.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "wire/path.hpp"

namespace kerntime::wire {

enum class Loader : std::uint8_t {
  ours,     // also where that cannot be told, as for a file that exec will refuse
  another,  // it reads LD_PRELOAD, but its C library may not suit the probe
  none,     // static, set-user-ID, or for another processor
};

namespace detail {

// The loader ignores LD_PRELOAD in a program that has rights which its user has not.
inline bool gains_rights(const char* path, const struct stat& status) {
  const uid_t user = (status.st_mode & S_ISUID) != 0 ? status.st_uid : geteuid();
  const gid_t group = (status.st_mode & S_ISGID) != 0 ? status.st_gid : getegid();
  return user != getuid() || group != getgid() || (user != 0 && getxattr(path, "security.capability", nullptr, 0) > 0);
}

inline bool is_our_loader(const char* path) {
  for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
    if (module->l_addr != _r_debug.r_ldbase) continue;
    struct stat ours {};
    struct stat theirs {};
    return stat(module->l_name, &ours) == 0 && stat(path, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
  }
  return false;
}

inline Loader loader_in_elf(int file, const char* path, const Elf64_Ehdr& header) {
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return Loader::none;
  Elf64_Phdr segment{};
  for (std::size_t at = 0; at < header.e_phnum; ++at) {
    if (pread(file, &segment, sizeof segment, static_cast<off_t>(header.e_phoff + at * sizeof segment)) <= 0) break;
    if (segment.p_type != PT_INTERP) continue;
    std::array<char, 512> name{};
    const bool read = pread(file, name.data(), name.size() - 1, static_cast<off_t>(segment.p_offset)) > 0;
    return read && is_our_loader(name.data()) ? Loader::ours : Loader::another;
  }
  return is_our_loader(path) ? Loader::ours : Loader::none;  // the loader can be run as a program
}

}  // namespace detail

// If `program` is a script, it becomes the script's interpreter.
inline Loader loader_of(Path& program) {
  constexpr int kMostInterpreters = 5;  // as for the kernel, one script may name another
  for (int depth = 0; depth < kMostInterpreters; ++depth) {
    struct stat status {};
    if (stat(program.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || access(program.c_str(), X_OK) != 0) break;
    const int file = open(program.c_str(), O_RDONLY | O_CLOEXEC);
    std::array<char, 257> start{};
    const bool readable = file >= 0 && pread(file, start.data(), start.size() - 1, 0) > 0;
    std::string_view text = start.data();
    Elf64_Ehdr header;
    std::memcpy(&header, start.data(), sizeof header);
    const Loader loader =
        readable && text.starts_with(ELFMAG) ? detail::loader_in_elf(file, program.c_str(), header) : Loader::ours;
    if (file >= 0) close(file);
    if (!text.starts_with("#!")) return detail::gains_rights(program.c_str(), status) ? Loader::none : loader;
    text.remove_prefix(std::min(text.find_first_not_of(" \t", 2), text.size()));
    program.clear();
    program << std::string_view(text.data(), std::min(text.find_first_of(" \t\n"), text.size()));
  }
  return Loader::ours;
}

}  // namespace kerntime::wire
