#include "probe/extended/files.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "probe/extended/journal.hpp"
#include "wire/installed.hpp"

namespace kerntime::probe::files {
namespace {

using journal::File;
using journal::Mode;
using wire::FileAct;

bool is_rerun() { return journal::mode() == Mode::rerun; }

const char* name_in(const LibcCall& call, Where where) { return call.pointer<const char>(where.index); }
int folder_in(const LibcCall& call, Where where) { return where.has_folder ? call.integer(where.index - 1) : AT_FDCWD; }

bool is_watched(const LibcCall& call, Where where) {
  return journal::mode() != Mode::off && name_in(call, where) != nullptr &&
         !journal::is_kerntimes(name_in(call, where));
}

File file_in(const LibcCall& call, Where where, bool follows_link) {
  return {folder_in(call, where), name_in(call, where), follows_link};
}

// Importing a large package reads thousands of these, and none is a program's input.
bool is_installed(std::string_view name) {
  return starts_with_any(name, {"/usr/lib/", "/usr/share/", "/lib/", "/proc/", "/sys/"}) || is_installed_python(name);
}

long proceed_on(LibcCall& call, Where where, const char* other) {
  call.arguments[where.index] = as_word(other);
  return call.proceed();
}

// The dynamic loader and exec open files by themselves, and would never see a private copy.
bool may_be_code(const File& file) {
  const std::string_view name = file_name(file.path.view());
  return (file.state.mode & S_IXUSR) != 0 || name.ends_with(".so") || contains(name, ".so.");
}

// Makes a call that changes a regular file which exists.
long change(LibcCall& call, Where where, const File& file, int flags) {
  if (!is_rerun() || journal::is_own(file.state)) {
    journal::note(FileAct::write, file, {}, flags);
    return call.proceed();
  }
  Path copy;
  if (!journal::find_copy(file.state, copy)) {
    if (may_be_code(file)) {
      journal::replace_by_copy(file);
      return call.proceed();
    }
    journal::make_copy(file, copy, (flags & O_TRUNC) == 0);
  }
  journal::note(FileAct::write, file, copy.view(), flags);
  return proceed_on(call, where, copy.c_str());
}

long make(LibcCall& call, const File& file) {
  if (!file.matters() || file.state.exists()) return call.proceed();
  journal::note(FileAct::create, file);
  const long result = call.proceed();
  if (is_rerun()) journal::mark_as_own(file.path.c_str());
  return result;
}

// Whatever is at the other end of the user's FIFO has had its run.
long open_special(LibcCall& call, Where where, const File& file, int flags) {
  const bool reads = (flags & O_ACCMODE) != O_WRONLY;
  const bool writes = (flags & O_ACCMODE) != O_RDONLY;
  if (!is_rerun() || journal::is_own(file.state)) return call.proceed();
  if (S_ISFIFO(file.state.mode) && !reads) return proceed_on(call, where, "/dev/null");
  if (S_ISFIFO(file.state.mode) || (S_ISBLK(file.state.mode) && writes)) journal::refuse(file);
  return call.proceed();
}

__attribute__((noinline)) long open_watched(LibcCall& call, Where where, int flags) {
  const bool is_exclusive = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
  const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0;
  const bool reads = (flags & O_ACCMODE) != O_WRONLY && (flags & O_TRUNC) == 0 && !is_exclusive;
  const File file = file_in(call, where, (flags & O_NOFOLLOW) == 0 && !is_exclusive);
  if (!file.matters() || S_ISDIR(file.state.mode)) return call.proceed();
  if (reads && !is_rerun()) journal::note(FileAct::read, file, {}, flags);
  if (!file.state.exists() || is_exclusive) return (flags & O_CREAT) != 0 ? make(call, file) : call.proceed();
  if (!S_ISREG(file.state.mode)) return open_special(call, where, file, flags);
  if (writes && call_kernel(processor::kAccess, file.path.c_str(), W_OK) != -EACCES)
    return change(call, where, file, flags);
  return inspect(call, where);
}

__attribute__((noinline)) long inspect_watched(LibcCall& call, Where where, int flags) {
  const wire::FileState state =
      journal::state_of(folder_in(call, where), name_in(call, where), (flags & AT_SYMLINK_NOFOLLOW) == 0);
  Path copy;
  return S_ISREG(state.mode) && journal::find_copy(state, copy) ? proceed_on(call, where, copy.c_str())
                                                                : call.proceed();
}

__attribute__((noinline)) long alter_watched(LibcCall& call, Where where, int flags) {
  const File file = file_in(call, where, (flags & AT_SYMLINK_NOFOLLOW) == 0);
  return file.matters() && S_ISREG(file.state.mode) ? change(call, where, file, 0) : call.proceed();
}

// Its name is known only afterwards.
__attribute__((noinline)) void note_temporary(const char* name) {
  File file(AT_FDCWD, name, false);
  if (!file.matters()) return;
  file.state = {};
  journal::note(FileAct::create, file);
  if (is_rerun()) journal::mark_as_own(file.path.c_str());
}

__attribute__((noinline)) long move_watched(LibcCall& call, const File& from, const File& to, int flags) {
  const bool is_same = from.state.device == to.state.device && from.state.inode == to.state.inode;
  if (!from.state.exists() || is_same || (to.state.exists() && (flags & RENAME_NOREPLACE) != 0) ||
      (!from.matters() && !to.matters())) {
    return call.proceed();
  }
  if (is_rerun() && (flags & RENAME_EXCHANGE) != 0) journal::refuse(to);
  if (is_rerun() && to.state.exists() && !journal::is_own(to.state)) journal::keep(to, true);
  // A file of the rerun's own need not be moved back, so the user's takes its place again in one step.
  const bool is_disposable = is_rerun() && !S_ISDIR(from.state.mode) && journal::is_own(from.state);
  if (!is_disposable) journal::note(FileAct::move, from, to.path.view());
  if (is_disposable || !is_rerun()) journal::note(to.state.exists() ? FileAct::write : FileAct::create, to);
  const long result = call.proceed();
  if (is_disposable && static_cast<int>(result) == 0) journal::note(FileAct::discard, from);
  return result;
}

__attribute__((noinline)) long remove_watched(LibcCall& call, Where where) {
  const File file = file_in(call, where, false);
  if (!file.matters() || !file.state.exists()) return call.proceed();
  const bool is_own = is_rerun() && journal::is_own(file.state);
  if (!is_own) is_rerun() ? journal::keep(file, false) : journal::note(FileAct::remove, file);
  const long result = call.proceed();
  if (is_own && static_cast<int>(result) == 0) journal::note(FileAct::discard, file);
  return result;
}

// shm_open and shm_unlink are system calls on a file in /dev/shm. Returns false for a name that they refuse.
bool as_system_call(LibcCall& call, long number, Path& name) {
  if (!is_watched(call, path(0))) return false;
  std::string_view given = name_in(call, path(0));
  while (given.starts_with('/')) given.remove_prefix(1);
  if (given.empty() || contains(given, "/")) return false;
  call.arguments[0] = as_word((name << "/dev/shm/" << given).c_str());
  call.function = nullptr;
  call.number = number;
  return true;
}

void note_input_from_terminal() {
  static constinit std::atomic<bool> asked{false};
  termios settings{};
  if (journal::mode() == Mode::first_run && !asked.exchange(true) &&
      call_kernel(SYS_ioctl, STDIN_FILENO, TCGETS, &settings) == 0) {
    journal::note_terminal_read();
  }
}

// stdio reads without passing through any hook, and leaves its traces in the stream.
__attribute__((destructor)) void look_at_standard_input() {
  if (stdin->_IO_read_end != stdin->_IO_read_base || feof_unlocked(stdin) != 0) note_input_from_terminal();
}

}  // namespace

long open(LibcCall& call, Where where, int flags) {
  if (!is_watched(call, where) || (flags & (O_PATH | O_DIRECTORY)) != 0) return call.proceed();  // also O_TMPFILE
  const bool only_reads = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;
  return only_reads && is_installed(name_in(call, where)) ? call.proceed() : open_watched(call, where, flags);
}

long open_stream(LibcCall& call) {
  const char* mode = call.pointer<const char>(1);
  if (journal::mode() == Mode::off || mode == nullptr) return call.proceed();
  const std::string_view letters(mode, std::strcspn(mode, ","));
  int flags = contains(letters, "+") ? O_RDWR : (*mode == 'r' ? O_RDONLY : O_WRONLY);
  if (*mode != 'r') flags |= O_CREAT | (*mode == 'a' ? O_APPEND : O_TRUNC) | (contains(letters, "x") ? O_EXCL : 0);
  return open(call, path(0), flags);
}

long open_shared_memory(LibcCall& call) {
  Path name;
  if (!as_system_call(call, processor::kOpen, name)) return call.proceed();
  call.arguments[1] |= O_NOFOLLOW | O_CLOEXEC;
  return open(call, path(0), call.integer(1));
}

long read(LibcCall& call) {
  if (call.integer(0) == STDIN_FILENO) note_input_from_terminal();
  return call.proceed();
}

long inspect(LibcCall& call, Where where, int flags) {
  const bool may_have_copy = is_rerun() && is_watched(call, where) && !is_installed(name_in(call, where));
  return may_have_copy ? inspect_watched(call, where, flags) : call.proceed();
}

long alter(LibcCall& call, Where where, int flags) {
  return is_watched(call, where) ? alter_watched(call, where, flags) : call.proceed();
}

long create(LibcCall& call, Where where) {
  return is_watched(call, where) ? make(call, file_in(call, where, false)) : call.proceed();
}

long create_temporary(LibcCall& call) {
  const long result = call.proceed();
  if (static_cast<int>(result) >= 0 && is_watched(call, path(0))) note_temporary(name_in(call, path(0)));
  return result;
}

long create_temporary_folder(LibcCall& call) {
  const long result = call.proceed();
  if (result != 0 && is_watched(call, path(0))) note_temporary(name_in(call, path(0)));
  return result;
}

// The name is new, but the file may be the user's.
long link(LibcCall& call, Where where) {
  if (!is_watched(call, where)) return call.proceed();
  const File file = file_in(call, where, false);
  if (file.matters() && !file.state.exists()) journal::note(FileAct::create, file);
  return call.proceed();
}

long bind(LibcCall& call) {
  const auto* address = call.pointer<const sockaddr_un>(1);
  const auto bytes = static_cast<std::size_t>(static_cast<socklen_t>(call.integer(2)));
  constexpr std::size_t kStart = offsetof(sockaddr_un, sun_path);
  if (journal::mode() == Mode::off || address == nullptr || bytes <= kStart || address->sun_family != AF_UNIX)
    return call.proceed();
  std::array<char, sizeof address->sun_path + 1> name{};
  std::memcpy(name.data(), address->sun_path, std::min(bytes - kStart, sizeof address->sun_path));
  return make(call, File(AT_FDCWD, name.data(), false));
}

long move(LibcCall& call, Where from, Where to, int flags) {
  if (!is_watched(call, from) || !is_watched(call, to)) return call.proceed();
  return move_watched(call, file_in(call, from, false), file_in(call, to, false), flags);
}

long remove(LibcCall& call, Where where) {
  return is_watched(call, where) ? remove_watched(call, where) : call.proceed();
}

long remove_shared_memory(LibcCall& call) {
  Path name;
  return as_system_call(call, processor::kUnlink, name) ? remove(call, path(0)) : call.proceed();
}

}  // namespace kerntime::probe::files
