// Every way in which the C library starts a program. The probe goes with it, or leaves a note that it could not.
#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>

#include "probe/environment.hpp"
#include "probe/prelude.hpp"
#include "probe/system.hpp"
#include "wire/children.hpp"
#include "wire/environment.hpp"
#include "wire/executable.hpp"

namespace kerntime::probe {
namespace {

using Exec = int(const char*, Words, Words);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Words, Words);

constinit Next<Exec> next_execve("execve"), next_execvpe("execvpe");
constinit Next<int(int, Words, Words)> next_fexecve("fexecve");
constinit Next<int(int, const char*, Words, Words, int)> next_execveat("execveat");
constinit Next<Spawn> next_spawn("posix_spawn"), next_spawnp("posix_spawnp");
constinit Next<int(const char*)> next_system("system");
constinit Next<std::FILE*(const char*, const char*)> next_popen("popen");

// dlsym is not safe in a forked child.
__attribute__((constructor)) void find_real_execs() {
  next_execve.get();
  next_execvpe.get();
  next_fexecve.get();
  if (next_execveat.get() == nullptr) dlerror();  // glibc has it from 2.34 on
}

// How a call names its program.
struct ProgramName {
  const char* name;
  bool searches_path = false;
  int relative_to = AT_FDCWD;  // with an empty name, the file itself
};

void search_path(const char* name, Path& file) {
  for (std::string_view rest = wire::variable("PATH", "/bin:/usr/bin");;) {
    const std::string_view folder(rest.data(), std::min(rest.find(':'), rest.size()));
    file.clear();
    file << (folder.empty() ? "." : folder) << "/" << name;
    struct stat status {};
    const bool runs = stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(file.c_str(), X_OK) == 0;
    if (runs || folder.size() == rest.size()) return;
    rest.remove_prefix(folder.size() + 1);
  }
}

void find_file(const ProgramName& program, Path& file) {
  const std::string_view name = program.name != nullptr ? program.name : "";
  if (program.searches_path && !name.empty() && !contains(name, "/")) return search_path(program.name, file);
  if (program.relative_to == AT_FDCWD || name.starts_with('/')) {
    file << name;
  } else {
    file << "/proc/self/fd/" << program.relative_to << (name.empty() ? "" : "/") << name;
  }
}

// A name such as /proc/self/exe would mean another file to the runner.
void resolve_link_in_proc(Path& file) {
  std::array<char, PATH_MAX> target{};
  if (!file.view().starts_with("/proc/") || readlink(file.c_str(), target.data(), target.size() - 1) <= 0) return;
  file.clear();
  file << target.data();
}

struct Entry {
  bool restores = false;
  std::optional<std::int64_t> unseen_id;  // if the child can hand the probe on
};

// Its frame is large, and is gone before the child starts. Nor may a child of vfork be Inside when it calls exec.
__attribute__((noinline)) Entry plan_entry(const ProgramName& program, Words arguments, const ChildEnvironment& given) {
  const KeepErrno keep;
  const NoCancel no_cancel;
  const Inside inside;
  Path file;
  find_file(program, file);
  const wire::Loader loader = wire::loader_of(file);
  if (loader != wire::Loader::none && given.is_whole()) return {};
  const bool suits_probe = loader == wire::Loader::ours || (loader == wire::Loader::another && given.preloads_probe());
  if (suits_probe && given.can_be_restored()) return {.restores = true};
  if (access(file.c_str(), X_OK) != 0) return {};  // the call will fail
  resolve_link_in_proc(file);
  const std::int64_t id = wire::note_unseen(log_folder(), file.view(), arguments);
  return given.preloads_probe() ? Entry{.unseen_id = id} : Entry{};
}

// Calls `start` with the environment that the child is to have.
template <class Start>
auto start_child(const ProgramName& program, Words arguments, Words environment, Start start) {
  using Changed = ChildEnvironment::Changed;
  if (log_folder().empty()) return start(Changed{environment, {}});
  prelude::heed_next_sign();
  prelude::note_sign();  // a child of vfork notes it for its parent, whose memory it has
  const ChildEnvironment given(environment);
  const Entry entry = plan_entry(program, arguments, given);
  if (!entry.restores && !entry.unseen_id) return start(Changed{environment, {}});
  void* room = alloca(given.room_needed());
  return start(entry.unseen_id ? given.with_unseen_id(room, *entry.unseen_id) : given.restored(room));
}

int exec_file(const ProgramName& program, Words arguments, Words environment) {
  return start_child(program, arguments, environment, [&](const auto& changed) {
    return (program.searches_path ? next_execvpe : next_execve).get()(program.name, arguments, changed.all);
  });
}

int exec_list(const ProgramName& program, const char* first, std::va_list rest, bool has_environment) {
  std::size_t count = 0;
  std::va_list counted;
  va_copy(counted, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto* arguments = static_cast<const char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = first;
  for (std::size_t at = 1; at <= count; ++at) arguments[at] = va_arg(rest, const char*);
  return exec_file(program, const_cast<Words>(arguments), has_environment ? va_arg(rest, Words) : environ);
}

// Returns the end of what it wrote, which is at most four times as long, and two more.
char* put_quoted(char* to, std::string_view text) {
  *to++ = '\'';
  for (const char& letter : text)
    to = std::ranges::copy(letter == '\'' ? "'\\''" : std::string_view(&letter, 1), to).out;
  *to++ = '\'';
  return to;
}

// system and popen use the process's own environment, which other threads may be reading. So a first shell sets what
// is missing, and becomes the shell that runs the command.
template <class Start>
auto start_shell(const char* command, Start start) {
  if (command == nullptr) return start(command);
  const std::array<const char*, 4> words = {"sh", "-c", command, nullptr};
  return start_child({"/bin/sh"}, const_cast<Words>(words.data()), environ, [&](const auto& changed) {
    constexpr std::size_t kLongestArgument = 128 << 10, kOwnWords = 64;
    if (changed.added.empty()) return start(command);
    std::size_t bytes = 4 * std::strlen(command) + kOwnWords;
    for (const char* entry : changed.added) bytes += 4 * std::strlen(entry) + 3;
    const std::unique_ptr<char, void (*)(void*)> line(static_cast<char*>(std::malloc(bytes)), std::free);
    if (line != nullptr) {
      char* end = stpcpy(line.get(), "export");
      for (const char* entry : changed.added) end = put_quoted(stpcpy(end, " "), entry);
      end = stpcpy(put_quoted(stpcpy(end, "; exec /bin/sh -c "), command), " sh");
      if (static_cast<std::size_t>(end - line.get()) < kLongestArgument) return start(line.get());
    }
    wire::note_unseen(log_folder(), "/bin/sh", words.data());
    return start(command);
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

KERNTIME_EXPORT int execve(const char* path, Words arguments, Words environment) noexcept {
  return exec_file({path}, arguments, environment);
}

KERNTIME_EXPORT int execv(const char* path, Words arguments) noexcept { return exec_file({path}, arguments, environ); }

KERNTIME_EXPORT int execvpe(const char* name, Words arguments, Words environment) noexcept {
  return exec_file({name, true}, arguments, environment);
}

KERNTIME_EXPORT int execvp(const char* name, Words arguments) noexcept {
  return exec_file({name, true}, arguments, environ);
}

// The C library declares that `first` is never null, which programs do not keep to.
#define KERNTIME_EXEC_LIST(function, searches_path, has_environment)                                \
  KERNTIME_EXPORT int kerntime_##function(const char* name, const char* first, ...) asm(#function); \
  int kerntime_##function(const char* name, const char* first, ...) {                               \
    std::va_list rest;                                                                              \
    va_start(rest, first);                                                                          \
    const int result = exec_list({name, searches_path}, first, rest, has_environment);              \
    va_end(rest);                                                                                   \
    return result;                                                                                  \
  }

KERNTIME_EXEC_LIST(execl, false, false)
KERNTIME_EXEC_LIST(execlp, true, false)
KERNTIME_EXEC_LIST(execle, false, true)

KERNTIME_EXPORT int fexecve(int file, Words arguments, Words environment) noexcept {
  return start_child({"", false, file}, arguments, environment,
                     [&](const auto& changed) { return next_fexecve.get()(file, arguments, changed.all); });
}

KERNTIME_EXPORT int execveat(int folder, const char* path, Words arguments, Words environment, int flags) noexcept {
  return start_child({path, false, folder}, arguments, environment, [&](const auto& changed) {
    auto* real = next_execveat.if_found();
    return real != nullptr ? real(folder, path, arguments, changed.all, flags) : (errno = ENOSYS, -1);
  });
}

KERNTIME_EXPORT int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                                const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return start_child({path}, arguments, environment, [&](const auto& changed) {
    return next_spawn.get()(child, path, actions, attributes, arguments, changed.all);
  });
}

KERNTIME_EXPORT int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                                 const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return start_child({name, true}, arguments, environment, [&](const auto& changed) {
    return next_spawnp.get()(child, name, actions, attributes, arguments, changed.all);
  });
}

KERNTIME_EXPORT int system(const char* command) {
  return start_shell(command, [](const char* line) { return next_system.get()(line); });
}

KERNTIME_EXPORT std::FILE* popen(const char* command, const char* mode) {
  return start_shell(command, [&](const char* line) { return next_popen.get()(line, mode); });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace kerntime::probe
