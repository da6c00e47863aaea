#include "probe/extended/journal.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "base/text.hpp"
#include "probe/extended/kernel.hpp"
#include "probe/system.hpp"
#include "wire/environment.hpp"
#include "wire/log.hpp"

namespace kerntime::probe::journal {
namespace {

using wire::FileAct;
using wire::FileState;

constexpr long kLongestJournal = 256 << 20;  // about two million events
constexpr int kMostLinks = 40;               // as the kernel follows

constinit std::atomic<Mode> known_mode{Mode::unknown};
constinit Path own_folder, log_folder, real_log_folder;  // each ends in a slash, or is empty

class OpenFile {
 public:
  OpenFile(const char* path, int flags) : number_(call_kernel(processor::kOpen, path, flags | O_CLOEXEC, 0600)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (number_ >= 0) call_kernel(SYS_close, number_);
  }
  [[nodiscard]] long number() const { return number_; }

 private:
  long number_;
};

bool add_real_path(const char* path, Path& to) {
  const KeepErrno keep;
  std::array<char, PATH_MAX> real;  // NOLINT(*-member-init)
  if (realpath(path, real.data()) == nullptr) return false;
  to << real.data();
  return true;
}

void read_environment() {
  if (!wire::variable(wire::kJournalVariable).starts_with('/')) {
    known_mode = Mode::off;
    return;
  }
  own_folder << wire::variable(wire::kJournalVariable) << "/";
  if (!wire::variable(wire::kLogDirVariable).empty()) log_folder << wire::variable(wire::kLogDirVariable) << "/";
  if (add_real_path(log_folder.c_str(), real_log_folder)) real_log_folder << "/";
  known_mode = wire::variable(wire::kRerunVariable).empty() ? Mode::first_run : Mode::rerun;
}

__attribute__((constructor)) void before_the_program_changes_it() { mode(); }

bool is_in(std::string_view path, const Path& folder) { return !folder.empty() && path.starts_with(folder.view()); }

// The canonical path of a name, whether or not it exists, with no link at its end followed.
void locate(std::string_view whole, Path& to) {
  while (whole.size() > 1 && whole.ends_with('/')) whole.remove_suffix(1);
  const std::string_view name = file_name(whole);
  Path parent;
  parent << std::string_view(whole.data(), whole.size() - name.size());
  if (!add_real_path(parent.empty() ? "." : parent.c_str(), to)) {
    if (state_of(AT_FDCWD, parent.c_str(), true).exists() || parent.view() == "/" || parent.empty()) return;
    locate(parent.view(), to);
    if (to.empty()) return;
  }
  to << (to.view() == "/" ? "" : "/") << name;
}

// Creating a file through a link that leads nowhere makes the link's target.
void follow_dangling_links(Path& path) {
  std::array<char, PATH_MAX> target;  // NOLINT(*-member-init)
  for (int links = 0; links < kMostLinks; ++links) {
    const long bytes = call_kernel(processor::kReadlink, path.c_str(), target.data(), target.size());
    if (bytes <= 0) return;
    Path next;
    if (target[0] != '/') next << std::string_view(path.c_str(), path.view().size() - file_name(path.view()).size());
    next << std::string_view(target.data(), static_cast<std::size_t>(bytes));
    path.clear();
    locate(next.view(), path);
  }
}

void name_in_folder(std::string_view kind, const FileState& state, Path& path) {
  path << own_folder.view() << kind << "." << static_cast<std::int64_t>(state.device) << "."
       << static_cast<std::int64_t>(state.inode);
}

bool append(const wire::FileEvent& event, std::string_view path, std::string_view other) {
  Path name;
  const OpenFile file((name << own_folder.view() << wire::kJournalFile).c_str(), O_WRONLY | O_APPEND);
  const auto bytes = static_cast<long>(sizeof event + path.size() + other.size());
  const long end = call_kernel(SYS_lseek, file.number(), 0, SEEK_END);
  rlimit limit{};
  call_kernel(SYS_getrlimit, RLIMIT_FSIZE, &limit);  // or SIGXFSZ would kill
  if (end < 0 || end > kLongestJournal || static_cast<rlim_t>(end + bytes) > limit.rlim_cur) return false;
  const std::array<iovec, 3> parts = {{{const_cast<wire::FileEvent*>(&event), sizeof event},
                                       {const_cast<char*>(path.data()), path.size()},
                                       {const_cast<char*>(other.data()), other.size()}}};
  return call_kernel(SYS_writev, file.number(), parts.data(), parts.size()) == bytes;
}

[[noreturn]] void end_rerun() {
  call_kernel(SYS_exit_group, 1);
  __builtin_unreachable();
}

void record(wire::FileEvent event, std::string_view path, std::string_view other) {
  event.path_bytes = static_cast<std::uint32_t>(path.size());
  event.other_bytes = static_cast<std::uint32_t>(other.size());
  if (append(event, path, other)) return;
  Path marker;
  call_kernel(processor::kMknod, (marker << own_folder.view() << wire::kJournalLostMarker).c_str(), S_IFREG | 0600, 0);
  if (mode() == Mode::rerun) end_rerun();
}

// `from` is null for an empty copy.
bool copy_file(const char* from, const FileState& state, const char* to) {
  const OpenFile target(to, O_WRONLY | O_CREAT | O_EXCL);
  if (target.number() < 0) return target.number() == -EEXIST;  // another thread or process was first
  if (from != nullptr) {
    const OpenFile source(from, O_RDONLY);
    for (long sent = 1; sent != 0;) {
      sent = call_kernel(SYS_sendfile, target.number(), source.number(), 0, 1 << 30);
      if (sent < 0 && sent != -EINTR) return false;
    }
  }
  const timespec modified{state.modified / 1'000'000'000, state.modified % 1'000'000'000};
  const std::array times = {modified, modified};
  call_kernel(SYS_utimensat, target.number(), 0, times.data(), 0);
  call_kernel(SYS_fchmod, target.number(), state.mode & 0777);
  return true;
}

bool copy_link(const char* from, const char* to) {
  std::array<char, PATH_MAX> target{};
  return call_kernel(processor::kReadlink, from, target.data(), target.size() - 1) > 0 &&
         call_kernel(processor::kSymlink, target.data(), to) == 0;
}

// A hard link keeps all that a file is. If kerntime's folder is on another file system, the link can lie beside a file
// that is replaced. Beside one that is removed, it would keep the program from removing the folder too.
void keep_as(const File& file, bool is_replaced, Path& kept) {
  const auto name_in = [&](std::string_view folder) {
    kept.clear();
    return (kept << folder << wire::kKeptPrefix << call_kernel(SYS_gettid) << "." << monotonic_now()).c_str();
  };
  const char* path = file.path.c_str();
  const std::string_view beside(path, file.path.view().size() - file_name(path).size());
  bool is_kept = call_kernel(processor::kLink, path, name_in(own_folder.view())) == 0 ||
                 (is_replaced && call_kernel(processor::kLink, path, name_in(beside)) == 0);
  if (!is_kept && S_ISREG(file.state.mode)) is_kept = copy_file(path, file.state, name_in(own_folder.view()));
  if (!is_kept && S_ISLNK(file.state.mode)) is_kept = copy_link(path, name_in(own_folder.view()));
  if (!is_kept) refuse(file);
  note(FileAct::remove, file, kept.view());
}

}  // namespace

// Another library's constructor may use a file before ours has run.
Mode mode() {
  if (known_mode.load(std::memory_order_acquire) == Mode::unknown) {
    if (environ == nullptr) return Mode::off;
    read_environment();
  }
  return known_mode.load(std::memory_order_acquire);
}

FileState state_of(int folder, const char* path, bool follows_link) {
  struct stat status {};
  if (call_kernel(SYS_newfstatat, folder, path, &status, follows_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0) return {};
  return FileState::of(status);
}

File::File(int folder, const char* name, bool follows_link) : state(state_of(folder, name, follows_link)) {
  if (S_ISCHR(state.mode) || *name == '\0') return;
  Path whole;
  if (*name != '/' && folder != AT_FDCWD) whole << "/proc/self/fd/" << folder << "/";
  whole << name;
  if (follows_link && state.exists()) {
    add_real_path(whole.c_str(), path);
    return;
  }
  locate(whole.view(), path);
  if (follows_link) follow_dangling_links(path);
}

// The driver shares its cache of compiled kernels between processes, and looks after it with locks of its own.
bool File::matters() const {
  return !path.empty() && !starts_with_any(path.view(), {"/proc/", "/sys/"}) && !is_kerntimes(path.view()) &&
         !contains(path.view(), "/.nv/");
}

bool is_kerntimes(std::string_view path) {
  return is_in(path, own_folder) || is_in(path, log_folder) || is_in(path, real_log_folder);
}

void note(FileAct act, const File& file, std::string_view other, int open_flags) {
  record({.act = act, .open_flags = open_flags, .before = file.state}, file.path.view(), other);
}

void note_terminal_read() { record({.act = FileAct::read_terminal}, {}, {}); }

void refuse(const File& file) {
  note(FileAct::refuse, file);
  end_rerun();
}

void mark_as_own(const char* path) {
  const FileState state = state_of(AT_FDCWD, path, false);
  if (!state.exists()) return;
  Path name;
  if (find_copy(state, name)) call_kernel(processor::kUnlink, name.c_str());  // of a removed file that had this inode
  name.clear();
  name_in_folder("own", state, name);
  call_kernel(processor::kMknod, name.c_str(), S_IFREG | 0600, 0);
}

bool is_own(const FileState& state) {
  Path name;
  name_in_folder("own", state, name);
  return call_kernel(processor::kAccess, name.c_str(), F_OK) == 0;
}

bool find_copy(const FileState& state, Path& copy) {
  name_in_folder("copy", state, copy);
  return call_kernel(processor::kAccess, copy.c_str(), F_OK) == 0;
}

void make_copy(const File& file, const Path& copy, bool with_contents) {
  if (!copy_file(with_contents ? file.path.c_str() : nullptr, file.state, copy.c_str())) refuse(file);
}

void keep(const File& file, bool is_replaced) {
  if (S_ISDIR(file.state.mode)) return note(FileAct::remove, file);
  Path kept;
  keep_as(file, is_replaced, kept);
}

void replace_by_copy(const File& file) {
  Path kept;
  keep_as(file, true, kept);
  if (call_kernel(processor::kUnlink, file.path.c_str()) != 0) refuse(file);
  note(FileAct::create, file);
  if (!copy_file(kept.c_str(), file.state, file.path.c_str())) refuse(file);
  mark_as_own(file.path.c_str());
}

}  // namespace kerntime::probe::journal
