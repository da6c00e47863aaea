#include "runner/logs/log_folder.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/names.hpp"
#include "cupti/folders.hpp"
#include "runner/logs/collect.hpp"
#include "wire/children.hpp"
#include "wire/environment.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "kerntime-";

// TMPDIR may be shared with other hosts, whose programs and clocks are out of reach.
std::string lock_name() { return "lock." + host_name(); }

// Logs name files to be read, so another user's must never be taken for ours.
bool is_private_folder(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

std::string variable(const char* name) { return std::string(wire::variable(name)); }

fs::path find_probe(const LogFolder& logs, bool extended) {
  fs::path probe = find_installed(extended ? "libkerntime_probe_extended.so" : "libkerntime_probe.so");
  if (!contains_any(probe.native(), {" ", ":"})) return probe;
  create_symlink(probe, logs.path() / probe.filename());  // LD_PRELOAD has no way to quote those
  return logs.path() / probe.filename();
}

}  // namespace

fs::path find_installed(const char* name) {
  fs::path file = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/kerntime" / name;
  if (!exists(file)) {
    throw Error(fmt::format(
        "{} is missing. To use a GPU, build kerntime with the CUDA toolkit (12.0 or later) installed", file.string()));
  }
  return file;
}

fs::path LogFolder::parent() { return fs::absolute(variable("TMPDIR").empty() ? "/tmp" : variable("TMPDIR")); }

LogFolder::LogFolder() : is_ours_(true) {
  std::string name = parent() / fmt::format("{}XXXXXX", kPrefix);
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(
        fmt::format("cannot make a folder in {}: {}. Set TMPDIR to another", parent().string(), std::strerror(errno)));
  }
  path_ = name;
  // The file gets its name only once it is locked, so a folder that is being made never looks abandoned.
  lock_ = Descriptor(open((path_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  std::error_code ignored;
  if (flock(lock_.number(), LOCK_EX) == 0) rename(path_ / "lock", path_ / lock_name(), ignored);
}

LogFolder::LogFolder(LogFolder&& other) noexcept
    : path_(std::move(other.path_)), lock_(std::move(other.lock_)), is_ours_(std::exchange(other.is_ours_, false)) {}

LogFolder::~LogFolder() {
  if (is_ours_) remove();
}

// The lock goes last, so that what a kill leaves half removed is still found, and the description first, so that it is
// not taken for a run.
void LogFolder::remove() {
  std::error_code ignored;
  fs::remove(path_ / kDescription, ignored);
  const std::string lock = lock_name();
  for (fs::directory_iterator entry(path_, ignored); entry != end(entry); entry.increment(ignored)) {
    if (entry->path().filename() != lock) remove_all(entry->path(), ignored);
  }
  fs::remove(path_ / lock, ignored);
  lock_ = Descriptor();  // on NFS, an open file would keep the folder
  remove_all(path_, ignored);
  is_ours_ = false;
}

std::vector<LogFolder> LogFolder::abandoned() {
  std::multimap<std::pair<std::time_t, long>, LogFolder> by_age;
  std::error_code ignored;
  for (fs::directory_iterator entry(parent(), ignored); entry != end(entry); entry.increment(ignored)) {
    if (!entry->path().filename().native().starts_with(kPrefix) || !is_private_folder(entry->path())) continue;
    Descriptor lock(open((entry->path() / lock_name()).c_str(), O_RDWR | O_CLOEXEC));
    struct stat status {};
    if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 || fstat(lock.number(), &status) != 0 || status.st_nlink == 0)
      continue;
    by_age.emplace(std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec), LogFolder(entry->path(), std::move(lock)));
  }
  std::vector<LogFolder> folders;
  folders.reserve(by_age.size());
  for (auto& [age, folder] : by_age) folders.push_back(std::move(folder));
  return folders;
}

std::uintmax_t LogFolder::space_to_leave() const {
  constexpr std::uintmax_t kMost = 256'000'000;
  std::error_code error;
  const std::uintmax_t available = fs::space(path_, error).available;
  return error ? 0 : std::min(available / 2, kMost);
}

Variables LogFolder::probe_variables(bool extended) const {
  const std::string probe = find_probe(*this, extended);
  const auto before_existing = [](const std::string& ours, const char* name) {
    return std::pair(name, variable(name).empty() ? ours : ours + ":" + variable(name));
  };
  Variables variables = {
      {wire::kLogDirVariable, path_},
      before_existing(probe, "LD_PRELOAD"),
      before_existing(cupti_folders(), wire::kCuptiDirsVariable),
      before_existing(wire::kAnyLinkOrder, "ASAN_OPTIONS"),
  };
  if (variable(wire::kNvtxVariable).empty()) variables[wire::kNvtxVariable] = probe;
  return variables;
}

Variables LogFolder::replay_variables() const {
  Variables variables = probe_variables(true);
  variables[wire::kReplayerVariable] = find_installed("libkerntime_replay.so");
  return variables;
}

}  // namespace kerntime
