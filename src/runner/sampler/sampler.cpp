#include "runner/sampler/sampler.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>
#include <list>
#include <random>
#include <sstream>

#include "base/units.hpp"
#include "runner/proc.hpp"
#include "runner/sampler/native_stacks.hpp"
#include "runner/sampler/python_stacks.hpp"
#include "runner/sampler/sampling_pace.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr Time kLongestSleep = 10ms;
constexpr Time kShortestAbsence = 200us;  // a thread that was in CUDA since then is busy launching, and is left alone
constexpr int kPartOfAbsence = 64;        // a long absence is sampled ever less often: a thread may idle for hours

Time time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

// In another namespace a process has another number, and the one that we know by it is a stranger.
bool logs_to(pid_t pid, const fs::path& folder) {
  return proc::has_mapped(pid, fmt::format("/{}/", folder.filename().native()));
}

class SampledProcess {
 public:
  SampledProcess(const fs::path& folder, std::int64_t start, pid_t pid, std::uint64_t beacons)
      : start_(start), pid_(pid), beacons_(beacons), is_ours_(logs_to(pid, folder)), log_(folder / wire::kSampleLog) {}

  // `period` has passed since the last time. Returns whether the process can still be sampled.
  bool look(Time period, std::size_t& samples) {
    if (!is_ours_) return false;
    const std::optional<wire::Beacons> beacons = memory_.at<wire::Beacons>(beacons_);
    if (!beacons && errno != ESRCH && errno != EFAULT)
      log_.refused(fmt::format("process_vm_readv: {}", std::strerror(errno)));
    if (!beacons || beacons->process_start != start_) return false;
    if (const auto* layout = wire::python::layout_of(beacons->python_minor); layout != nullptr && !python_)
      python_.emplace(memory_, *layout, beacons->python_code_type, log_);

    for (std::size_t at = 0; at < threads_.size() && beacons->threads[at] != nullptr; ++at) {
      const auto beacon = memory_.at<wire::Beacon>(reinterpret_cast<std::uintptr_t>(beacons->threads[at]));
      const Time now = time_on(CLOCK_MONOTONIC);
      const Time absence = beacon && beacon->left_cuda > 0 ? now - Time(beacon->left_cuda) : 0s;
      SampledThread& thread = threads_[at];
      thread.unsampled = absence >= kShortestAbsence ? thread.unsampled + period : 0s;
      if (thread.unsampled == 0s || thread.unsampled < absence / kPartOfAbsence) continue;
      log_.add({.tid = beacon->tid, .time = now.count(), .stands_for = std::exchange(thread.unsampled, 0s).count()},
               python_ ? python_->of(*beacon) : native_stack(beacon->tid, thread));
      ++samples;
    }
    return true;
  }

 private:
  struct SampledThread {
    Time unsampled{};
    pid_t tid = 0;
    std::optional<ThreadSnapshots> snapshots;
  };

  std::vector<SeenFrame> native_stack(pid_t tid, SampledThread& thread) {
    if (std::exchange(thread.tid, tid) != tid) thread.snapshots.reset();
    std::error_code ignored;
    if (!thread.snapshots && fs::exists(fmt::format("/proc/{}/task/{}", pid_, tid), ignored))
      thread.snapshots.emplace(pid_, tid);
    if (!thread.snapshots) return {};
    const std::optional<ThreadSnapshot> snapshot = thread.snapshots->take();
    if (!thread.snapshots->refusal().empty()) log_.refused(thread.snapshots->refusal());
    return snapshot ? native_.of(*snapshot) : std::vector<SeenFrame>();
  }

  std::int64_t start_;
  pid_t pid_;
  std::uint64_t beacons_;
  bool is_ours_;
  SampleLog log_;
  RemoteMemory memory_{pid_};
  NativeStacks native_{pid_, log_};
  std::optional<PythonStacks> python_;
  std::array<SampledThread, std::tuple_size_v<decltype(wire::Beacons::threads)>> threads_;
};

void add_new_processes(const fs::path& logs, std::list<SampledProcess>& processes) {
  constexpr std::size_t kMostProcesses = 64;  // each holds descriptors
  for (const fs::path& marker : fs::directory_iterator(logs / wire::kBeaconFolder)) {
    std::istringstream name(marker.filename());
    std::int64_t start = 0;
    pid_t pid = 0;
    std::uint64_t address = 0;
    if ((((name >> start).ignore() >> pid).ignore() >> address) && processes.size() < kMostProcesses &&
        fs::is_directory(logs / marker.stem()))
      processes.emplace_back(logs / marker.stem(), start, pid, address);
    fs::remove(marker);
  }
}

void sample_until(const std::atomic<bool>& ends, const fs::path& logs) {
  std::list<SampledProcess> processes;
  std::minstd_rand random;
  std::size_t samples = 0;
  Time last = time_on(CLOCK_MONOTONIC);
  SamplingPace pace;
  while (!ends) {
    // At a fixed period, a loop of that length would always be seen at one line.
    const Time period = pace.period(samples);
    const Time due = last + period / 2 + period * (random() % 1024) / 1024;
    for (Time now = last; now < due && !ends; now = time_on(CLOCK_MONOTONIC))
      std::this_thread::sleep_for(std::min(due - now, kLongestSleep));
    const Time before = time_on(CLOCK_THREAD_CPUTIME_ID);
    const Time now = time_on(CLOCK_MONOTONIC);
    add_new_processes(logs, processes);
    processes.remove_if([&](SampledProcess& process) { return !process.look(now - last, samples); });
    last = now;
    pace.look_took(time_on(CLOCK_THREAD_CPUTIME_ID) - before);
  }
}

}  // namespace

HostSampler::HostSampler(const fs::path& logs) {
  if (mkdir((logs / wire::kBeaconFolder).c_str(), 0700) != 0) return;
  // Signals are for the thread that waits for the program.
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  try {
    thread_ = std::thread([this, logs] {
      try {
        sample_until(ends_, logs);
      } catch (const std::exception&) {
      }
    });
  } catch (const std::system_error&) {
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

HostSampler::~HostSampler() {
  ends_ = true;
  if (thread_.joinable()) thread_.join();
}

}  // namespace kerntime
