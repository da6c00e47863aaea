#include "runner/logs/background.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "runner/logs/program_signs.hpp"
#include "runner/proc.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

// During exec, a process has neither arguments nor an environment. Nor has a kernel thread, or one that has ended, but
// those have no executable.
std::vector<std::string> environment_of(pid_t pid) {
  constexpr int kMostMilliseconds = 200;
  std::error_code ignored;
  for (int waited = 0; waited < kMostMilliseconds; ++waited) {
    std::vector<std::string> entries = proc::fields_of(pid, "environ", '\0');
    if (!entries.empty() || read_symlink(proc::path_of(pid, "exe"), ignored).empty()) return entries;
    if (!proc::fields_of(pid, "cmdline", '\0').empty() && waited != 0) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return proc::fields_of(pid, "environ", '\0');
}

std::vector<pid_t> find_processes(const fs::path& logs, std::uint64_t started_from) {
  constexpr int kMostPasses = 4;  // a process may fork and end between the listing and the look at it
  const std::string assignment = wire::kLogDirVariable + ("=" + logs.string());
  const std::set<pid_t> logged = proc::pids_in(logs);
  std::vector<pid_t> found;
  std::set<pid_t> seen = {getpid()};
  for (std::size_t pass = 0, before = 0; pass < kMostPasses && std::exchange(before, seen.size()) != seen.size();
       ++pass) {
    for (const pid_t pid : proc::pids_in()) {
      if (!seen.insert(pid).second) continue;
      if (proc::status_of(pid).started < started_from) continue;
      // A program that sets its title overwrites its environment.
      if (std::ranges::count(environment_of(pid), assignment) != 0 ||
          (logged.contains(pid) && proc::has_mapped(pid, logs.filename().native())))
        found.push_back(pid);
    }
  }
  return found;
}

// The program's name, if it may yet give the GPU work.
std::optional<std::string> name_if_relevant(pid_t pid, ProgramSigns& signs) {
  std::error_code error;
  std::error_code ignored;
  const fs::path program = read_symlink(proc::path_of(pid, "exe"), error);
  if (error || only_monitors_gpus(program)) return std::nullopt;
  const std::vector<std::string> words = proc::fields_of(pid, "cmdline", '\0');
  const bool relevant =
      signs.may_use_gpu(program) || proc::has_mapped(pid, "/libcuda") ||
      (!words.empty() && signs.may_start_others(program) &&
       signs.names_gpu_program(std::span(words).subspan(1), read_symlink(proc::path_of(pid, "cwd"), ignored)));
  return relevant ? std::optional(program.filename().string()) : std::nullopt;
}

}  // namespace

std::vector<pid_t> processes_logging_to(const fs::path& logs) { return find_processes(logs, 0); }

void await_background(const fs::path& logs) {
  // A program's helpers end soon after it. The slowest known, PyTorch's torch_shm_manager, takes two seconds.
  constexpr auto kGrace = std::chrono::seconds(3);
  constexpr auto kLongestPause = std::chrono::milliseconds(100);
  const auto deadline = std::chrono::steady_clock::now() + kGrace;
  const std::uint64_t own_start = proc::status_of(getpid()).started;
  ProgramSigns signs;
  std::set<std::string> names;
  for (auto pause = std::chrono::milliseconds(2);; pause = std::min(2 * pause, kLongestPause)) {
    names.clear();
    bool settled = true;
    for (const pid_t pid : find_processes(logs, own_start)) {
      if (const std::optional<std::string> name = name_if_relevant(pid, signs)) names.insert(*name);
      settled &= names.empty() && proc::status_of(pid).state == 'S';  // one that runs may be about to start another
    }
    if (settled || std::chrono::steady_clock::now() + pause > deadline) break;
    std::this_thread::sleep_for(pause);
  }
  for (const std::string& name : names)
    mknod((logs / (kBackgroundPrefix + name.substr(0, 200))).c_str(), S_IFREG | 0600, 0);
}

}  // namespace kerntime
