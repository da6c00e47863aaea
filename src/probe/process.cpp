#include "probe/process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "probe/guard.hpp"
#include "probe/modules.hpp"
#include "probe/prefault.hpp"
#include "probe/python.hpp"
#include "probe/thread_log.hpp"
#include "probe/trial.hpp"
#include "probe/window.hpp"
#include "wire/environment.hpp"
#include "wire/job.hpp"
#include "wire/plan.hpp"
#include "wire/watch.hpp"
#include "wire/window.hpp"

namespace kerntime::probe {

constinit std::atomic<bool> detail::recording{false}, detail::polled_in_era{false};
constinit bool detail::watching_memory = false, detail::in_trial = false, detail::in_replay = false,
               detail::watching_kernels = false;

namespace {

constinit Path root, executable, users_packages;
constinit std::atomic<bool> started{false}, logged{false}, cuda_in_use{false};
constinit std::int64_t start_time = 0;  // with the pid, it tells apart the images that exec gives one process
constinit wire::Process identity{};
constinit wire::Job job{};
constinit SpinLock log_lock;
constinit LogFile process_log{};

void take_identity() {
  const wire::PlaceInJob place = wire::place_in_job();
  job.size = place.size;
  identity = {
      .pid = getpid(), .rank = place.rank, .watches_memory = watching_memory(), .reads_python = python::is_known()};
  start_time = monotonic_now();
}

void restart_in_child() {
  const KeepErrno keep;
  if (cuda_in_use) detail::recording = false;
  log_lock.unlock();
  prefault::forget_in_child();
  process_log.release();
  process_log = {};
  logged = false;
  take_identity();
  guard::open_all_in_child();
  forget_modules_in_child();
  ThreadLog::forget_in_child();
}

__attribute__((constructor)) void on_load() { start_process(); }

}  // namespace

void start_process() {
  if (started.load(std::memory_order_relaxed) || started.exchange(true)) return;
  const KeepErrno keep;
  find_real_clock();
  const char* folder = std::getenv(wire::kLogDirVariable);
  if (folder == nullptr || *folder != '/') return;
  root << folder << "/";
  users_packages << wire::variable(wire::kMineVariable);
  if (const char* plan = std::getenv(wire::kPlanVariable)) {
    if (!trial::start(plan)) return;
    detail::in_trial = true;
  }
  detail::in_replay = std::getenv(wire::kReplayerVariable) != nullptr;
  detail::watching_kernels = std::getenv(wire::kWatchPlanVariable) != nullptr;
  if (!in_rerun()) {
    detail::watching_memory = std::getenv(wire::kWatchVariable) != nullptr;
    window::configure();
    LogFile::limit_all(static_cast<std::size_t>(wire::number_in(wire::kLogLimitVariable)));
  }

  std::array<char, PATH_MAX> target{};
  if (readlink("/proc/self/exe", target.data(), target.size() - 1) > 0) executable << target.data();
  python::find_interpreter();
  take_identity();
  leave_marker(wire::kLoadedMarker);
  pthread_atfork(nullptr, nullptr, restart_in_child);
  detail::recording = true;
}

__attribute__((cold, noinline)) void stop_recording(int error) {
  if (!detail::recording.exchange(false)) return;
  Path name;
  leave_marker((name << wire::kStoppedMarkerPrefix << error).view());
}

void finish_recording() { detail::recording = false; }

bool has_logs() { return logged.load(std::memory_order_relaxed); }

void note_cuda_in_use() { cuda_in_use = true; }

bool uses_cuda() { return cuda_in_use; }

void leave_marker(std::string_view name) {
  if (root.empty()) return;
  Path path = root;
  mknod((path << name).c_str(), S_IFREG | 0600, 0);  // unlike open, this needs no free descriptor
}

Path process_folder() {
  Path path = root;
  return path << start_time << "." << identity.pid;
}

bool log_path(std::uint32_t thread, Path& path) {
  if (!recording() || in_rerun()) return false;
  path << process_folder().view();
  if (!logged) {
    if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
      stop_recording(errno);
      return false;
    }
    logged = true;
  }
  path << "/";
  if (thread == 0) {
    path << wire::kProcessLog;
  } else {
    path << wire::kThreadLogPrefix << thread;
  }
  return true;
}

std::string_view executable_path() { return executable.view(); }

std::int64_t process_start() { return start_time; }

std::string_view mine() { return users_packages.view(); }

ProcessLog::ProcessLog() : lock_(log_lock) {
  if (process_log.size() != 0) return;
  process_log.append_text(identity, executable.view());
  if (job.size > 0) process_log.append(job);
  if (!mine().empty()) process_log.append_text(wire::Mine{}, mine());
}

LogFile* ProcessLog::operator->() const { return &process_log; }

void notice(wire::NoticeKind kind, std::string_view text, std::uint64_t count) {
  if (recording()) ProcessLog()->append_text(wire::Notice{.kind = kind, .time = monotonic_now(), .count = count}, text);
}

}  // namespace kerntime::probe
