#include "runner/doctor.hpp"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "runner/descriptor.hpp"
#include "runner/driver.hpp"
#include "runner/logs/abandoned_runs.hpp"
#include "runner/record.hpp"
#include "wire/environment.hpp"
#include "wire/versions.hpp"

namespace kerntime {
namespace {

using State = Check::State;

constexpr const char* kKnownKernel = "kerntime-known-kernel";
constexpr Time kKnownLength = std::chrono::milliseconds(1);

Check check_installation() {
  try {
    find_installed("libkerntime_probe.so");
    const std::filesystem::path prefix = find_installed(kKnownKernel).parent_path().parent_path().parent_path();
    return {"kerntime", State::ok, fmt::format("{}, in {}", KERNTIME_VERSION, prefix.string())};
  } catch (const Error& error) {
    return {"kerntime", State::failed, error.what()};
  }
}

Check check_system() {
  utsname system{};
  uname(&system);
  const std::string words =
      fmt::format("Linux {} on {}, glibc {}", system.release, system.machine, gnu_get_libc_version());
  if (contains(system.release, "microsoft")) return {"system", State::warning, words + ". WSL2 is untested"};
  return {"system", State::ok, words};
}

Check check_logs() {
  constexpr double kEnough = 1e9;  // several million launches
  constexpr long kLustre = 0x0BD00BD0, kGpfs = 0x47504653;
  try {
    const LogFolder logs;
    struct statfs disk {};
    statfs(logs.path().c_str(), &disk);
    const double free = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_bsize);
    const std::string words = fmt::format("{} has {:.1f} GB free", LogFolder::parent().string(), free / 1e9);
    const auto warning = [&](const char* more) { return Check{"logs", State::warning, words + more}; };
    if (has_abandoned_run()) return warning(", and logs of a killed kerntime. To recover them, run: kerntime report");
    if (disk.f_type == NFS_SUPER_MAGIC || disk.f_type == kLustre || disk.f_type == kGpfs)
      return warning(", but is on the network, which would slow the program. Set TMPDIR to a local disk");
    if (free < kEnough) return warning(", so a long recording would stop early. Set TMPDIR to a larger disk");
    return {"logs", State::ok, words};
  } catch (const Error& error) {
    return {"logs", State::failed, error.what()};
  }
}

Check check_environment() {
  if (wire::variable("CUDA_LAUNCH_BLOCKING").starts_with('1'))
    return {"environment", State::warning, "CUDA_LAUNCH_BLOCKING=1 makes every launch wait, which hides wrong timers"};
  for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    if (!wire::variable(name).empty())
      return {"environment", State::warning, fmt::format("{} is set, so another profiler is at work", name)};
  }
  return {"environment", State::ok, "no variable hides launches or loads another profiler"};
}

Check check_driver() {
  const std::optional<int> version = driver_version();
  if (!version) return {"driver", State::failed, "no NVIDIA driver (libcuda.so.1) could be loaded"};
  if (*version == 0) return {"driver", State::failed, "libcuda.so.1 gives no version. It may be the toolkit's stub"};
  const auto verdict = [&](State state, const char* more, int other) {
    return Check{"driver", state, fmt::format("for {}. {} {}", cuda_in_words(*version), more, cuda_in_words(other))};
  };
  if (*version < wire::kOldestCuda) return verdict(State::failed, "kerntime needs one for", wire::kOldestCuda);
  if (*version < wire::kOldestCudaForReplays)
    return verdict(State::warning, "bench, tune and compare need one for", wire::kOldestCudaForReplays);
  if (*version > wire::kNewestKnownCuda)
    return verdict(State::warning, "A report will name any call that is newer than", wire::kNewestKnownCuda);
  return {"driver", State::ok, "for " + cuda_in_words(*version)};
}

// The shortest run counts, since another process on the GPU can only lengthen one.
Check check_timing(const Trace& trace) {
  constexpr Time kTolerance = kKnownLength / 50;  // covers an empty kernel and a tick of the slowest GPU's timer
  std::optional<Time> shortest;
  for (const Activity& activity : trace.activities) {
    if (activity.kind == ActivityKind::kernel)
      shortest = std::min(shortest.value_or(Time::max()), activity.end - activity.start);
  }
  if (!shortest) return {"timing", State::failed, "CUPTI gave no record of the kernel"};
  const std::string words = fmt::format("a kernel that spins for {} took {:.4f} ms", in_words(kKnownLength),
                                        std::chrono::duration<double, std::milli>(*shortest).count());
  if (std::chrono::abs(*shortest - kKnownLength) <= kTolerance) return {"timing", State::ok, words};
  return {"timing", State::failed, words + ". Another process may be using the GPU, or CUPTI's clock is wrong"};
}

void check_known_kernel(std::vector<Check>& checks) {
  const LogFolder folder;
  const Descriptor output(folder.path() / "output", O_WRONLY | O_CREAT);
  const RecordedRun run = record({find_installed(kKnownKernel), std::to_string(kKnownLength.count())},
                                 {.output = output.number(), .time_limit = std::chrono::minutes(1)});
  if (run.interrupted) throw Error("interrupted");
  const std::string said = read_file(folder.path() / "output", limits::kTextFile);
  if (run.recording.exit_status != 0) {
    const std::string ending = fmt::format("a test program ended with status {}", run.recording.exit_status);
    return checks.push_back({"gpu", State::failed, run.recording.signal == 0 && !said.empty() ? said : ending});
  }
  if (run.recording.processes.empty() || run.recording.processes.front().devices.empty()) {
    const std::string& cause = run.recording.stopped;
    return checks.push_back(
        {"recording", State::failed, cause.empty() ? "a test program's calls were not seen" : cause});
  }
  const Trace& trace = run.recording.processes.front();
  const Device& device = trace.devices.front();
  checks.push_back({"gpu", State::ok,
                    fmt::format("{}, compute capability {}.{}", trace.text(device.name), device.major, device.minor)});
  checks.push_back(
      {"recording", State::ok,
       counted(static_cast<std::size_t>(std::ranges::count(trace.calls, CallKind::launch, &Call::kind)), "launch") +
           " of a test program seen"});
  if (const Notice* absent = trace.notice(NoticeKind::gpu_records_absent))
    return checks.push_back({"cupti", State::failed, std::string(trace.text(absent->text))});
  checks.push_back({"cupti", State::ok, said});
  checks.push_back(check_timing(trace));
}

}  // namespace

Checkup check_machine() {
  Checkup checkup{{check_installation(), check_system(), check_logs(), check_environment(), check_driver()}};
  if (checkup.passed()) check_known_kernel(checkup.checks);
  return checkup;
}

}  // namespace kerntime
