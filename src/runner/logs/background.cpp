#include "runner/logs/background.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <set>
#include <sstream>
#include <thread>
#include <utility>

#include "base/text.hpp"
#include "runner/logs/program_signs.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

fs::path in_proc(pid_t pid, const char* name) { return fs::path("/proc") / std::to_string(pid) / name; }

// A process may end at any moment, and then has nothing.
std::vector<std::string> fields_of(pid_t pid, const char* name, char separator) {
  std::ifstream file(in_proc(pid, name));
  std::vector<std::string> fields;
  for (std::string field; std::getline(file, field, separator);) fields.push_back(field);
  return fields;
}

bool has_mapped(pid_t pid, std::string_view file) {
  return std::ranges::any_of(fields_of(pid, "maps", '\n'), [&](const auto& line) { return contains(line, file); });
}

struct ProcessStatus {
  char state = 'X';
  std::uint64_t started = 0;  // clock ticks after the boot
};

ProcessStatus status_of(pid_t pid) {
  constexpr std::size_t kStarted = 19;  // counted from the state, which follows the name
  const std::vector<std::string> parts = fields_of(pid, "stat", ')');
  std::istringstream text(parts.empty() ? "" : parts.back());
  const std::vector<std::string> fields(std::istream_iterator<std::string>(text), {});
  if (fields.size() <= kStarted) return {};
  return {fields[0][0], std::strtoull(fields[kStarted].c_str(), nullptr, 10)};
}

// The numbers that names in the folder end with: all of a name in /proc, and what follows the dot among logs.
std::set<pid_t> pids_in(const fs::path& folder) {
  std::set<pid_t> pids;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (std::isdigit(static_cast<unsigned char>(name.front())) != 0)
      pids.insert(static_cast<pid_t>(std::strtol(&name[name.rfind('.') + 1], nullptr, 10)));
  }
  return pids;
}

// During exec, a process has neither arguments nor an environment. Nor has a kernel thread, or one that has ended, but
// those have no executable.
std::vector<std::string> environment_of(pid_t pid) {
  constexpr int kMostMilliseconds = 200;
  std::error_code ignored;
  for (int waited = 0; waited < kMostMilliseconds; ++waited) {
    std::vector<std::string> entries = fields_of(pid, "environ", '\0');
    if (!entries.empty() || read_symlink(in_proc(pid, "exe"), ignored).empty()) return entries;
    if (!fields_of(pid, "cmdline", '\0').empty() && waited != 0) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return fields_of(pid, "environ", '\0');
}

std::vector<pid_t> find_processes(const fs::path& logs, std::uint64_t started_from) {
  constexpr int kMostPasses = 4;  // a process may fork and end between the listing and the look at it
  const std::string assignment = wire::kLogDirVariable + ("=" + logs.string());
  const std::set<pid_t> logged = pids_in(logs);
  std::vector<pid_t> found;
  std::set<pid_t> seen = {getpid()};
  for (std::size_t pass = 0, before = 0; pass < kMostPasses && std::exchange(before, seen.size()) != seen.size();
       ++pass) {
    for (const pid_t pid : pids_in("/proc")) {
      if (!seen.insert(pid).second) continue;
      if (status_of(pid).started < started_from) continue;
      // A program that sets its title overwrites its environment.
      if (std::ranges::count(environment_of(pid), assignment) != 0 ||
          (logged.contains(pid) && has_mapped(pid, logs.filename().native())))
        found.push_back(pid);
    }
  }
  return found;
}

// The program's name, if it may yet give the GPU work.
std::optional<std::string> name_if_relevant(pid_t pid, ProgramSigns& signs) {
  std::error_code error;
  std::error_code ignored;
  const fs::path program = read_symlink(in_proc(pid, "exe"), error);
  if (error || only_monitors_gpus(program)) return std::nullopt;
  const std::vector<std::string> words = fields_of(pid, "cmdline", '\0');
  const bool relevant =
      signs.may_use_gpu(program) || has_mapped(pid, "/libcuda") ||
      (!words.empty() && signs.may_start_others(program) &&
       signs.names_gpu_program(std::span(words).subspan(1), read_symlink(in_proc(pid, "cwd"), ignored)));
  return relevant ? std::optional(program.filename().string()) : std::nullopt;
}

}  // namespace

std::vector<pid_t> processes_logging_to(const fs::path& logs) { return find_processes(logs, 0); }

void await_background(const fs::path& logs) {
  // A program's helpers end soon after it. The slowest known, PyTorch's torch_shm_manager, takes two seconds.
  constexpr auto kGrace = std::chrono::seconds(3);
  constexpr auto kLongestPause = std::chrono::milliseconds(100);
  const auto deadline = std::chrono::steady_clock::now() + kGrace;
  const std::uint64_t own_start = status_of(getpid()).started;
  ProgramSigns signs;
  std::set<std::string> names;
  for (auto pause = std::chrono::milliseconds(2);; pause = std::min(2 * pause, kLongestPause)) {
    names.clear();
    bool settled = true;
    for (const pid_t pid : find_processes(logs, own_start)) {
      if (const std::optional<std::string> name = name_if_relevant(pid, signs)) names.insert(*name);
      settled &= names.empty() && status_of(pid).state == 'S';  // one that runs may be about to start another
    }
    if (settled || std::chrono::steady_clock::now() + pause > deadline) break;
    std::this_thread::sleep_for(pause);
  }
  for (const std::string& name : names)
    mknod((logs / (kBackgroundPrefix + name.substr(0, 200))).c_str(), S_IFREG | 0600, 0);
}

}  // namespace kerntime
