#include "runner/record.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runner/child.hpp"
#include "runner/collect.hpp"
#include "runner/elf_file.hpp"
#include "trace/cuda_errors.hpp"
#include "trace/error.hpp"
#include "trace/names.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

// A private folder for the probe's logs, removed with them.
class LogFolder {
 public:
  LogFolder() {
    const fs::path parent = fs::absolute(variable("TMPDIR").empty() ? "/tmp" : variable("TMPDIR"));
    std::string name = parent / "kerntime-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw Error(
          fmt::format("cannot make a folder in {}: {}. Set TMPDIR to another", parent.string(), std::strerror(errno)));
    }
    path_ = name;
  }
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

fs::path find_probe(const LogFolder& logs) {
  fs::path probe = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/kerntime/libkerntime_probe.so";
  if (!exists(probe)) {
    throw Error(
        fmt::format("{} is missing. To run programs, build kerntime with the CUDA toolkit (12.0 or later) installed",
                    probe.string()));
  }
  if (!contains_any(probe.native(), {" ", ":"})) return probe;
  create_symlink(probe, logs.path() / probe.filename());  // LD_PRELOAD has no way to quote those
  return logs.path() / probe.filename();
}

// Where CUPTI lies if the dynamic loader does not know.
std::string cupti_folders() {
  std::vector<fs::path> toolkits = {variable("CUDA_HOME"), variable("CUDA_PATH")};
  try {
    toolkits.push_back(canonical(find_program("nvcc")).parent_path().parent_path());
  } catch (const Error&) {  // no compiler here
  }
  toolkits.emplace_back("/usr/local/cuda");
  toolkits.emplace_back("/opt/cuda");

  std::vector<std::string> folders;
  for (const fs::path& toolkit : toolkits) {
    if (toolkit.empty()) continue;
    for (const char* part : {"extras/CUPTI/lib64", "lib64", "lib"}) folders.push_back(toolkit / part);
  }
  return fmt::format("{}", fmt::join(folders, ":"));
}

std::map<std::string, std::string> probe_variables(const LogFolder& logs) {
  const std::string probe = find_probe(logs);
  const auto before_existing = [](const std::string& ours, const char* name) {
    return std::pair(name, variable(name).empty() ? ours : ours + ":" + variable(name));
  };
  std::map<std::string, std::string> variables = {
      {wire::kLogDirVariable, logs.path()},
      before_existing(probe, "LD_PRELOAD"),
      before_existing(cupti_folders(), wire::kCuptiDirsVariable),
      before_existing("verify_asan_link_order=0", "ASAN_OPTIONS"),  // ASan otherwise insists on being loaded first
  };
  if (variable("NVTX_INJECTION64_PATH").empty()) variables["NVTX_INJECTION64_PATH"] = probe;
  return variables;
}

std::string quoted(const std::vector<std::string>& command) {
  std::string text;
  for (const std::string& word : command) {
    const bool plain = !word.empty() && word.find_first_of(" \t\n'\"\\$&;|<>()*?") == std::string::npos;
    text += fmt::format("{}{}", text.empty() ? "" : " ", plain ? word : fmt::format("'{}'", word));
  }
  return text;
}

// The runtime asks for the driver's version first, and gives up there if it is too old.
bool runtime_gave_up(const Trace& trace) {
  const auto has_frame = [&](std::string_view name) {
    return std::ranges::any_of(trace.frames, [&](const Frame& frame) {
      return contains(trace.text(frame.function), name) ||
             (frame.module && contains(trace.text(trace.modules[frame.module].path), name));
    });
  };
  return std::ranges::count(trace.calls, CallKind::start_up, &Call::kind) == 0 && has_frame("libcudart") &&
         !has_frame("cudaDriverGetVersion") && !has_frame("cudaRuntimeGetVersion");
}

bool driver_loads() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return driver != nullptr && dlclose(driver) == 0;
}

// Why no process got as far as a context, if that is so and the program tried.
std::optional<std::string> why_no_gpu(const Recording& recording, bool driver_wanted) {
  std::optional<std::int32_t> failure;
  for (const Trace& trace : recording.processes) {
    if (!trace.contexts.empty()) return std::nullopt;
    for (const Call& call : trace.calls) {
      if (call.kind == CallKind::start_up && call.result != kSuccess) failure = call.result;
    }
  }
  if (failure) return fmt::format("CUDA could not start: {}", describe_cuda_error(*failure));
  if (!recording.stopped.empty()) return std::nullopt;
  if (std::ranges::any_of(recording.processes, runtime_gave_up))
    return "its CUDA runtime refused the NVIDIA driver, which may be too old";
  if (!driver_wanted || !recording.processes.empty() || driver_loads()) return std::nullopt;
  return "no NVIDIA driver (libcuda.so.1) could be loaded";
}

}  // namespace

RecordedRun record(const std::vector<std::string>& command) {
  const fs::path program = find_program(command.front());
  const LogFolder logs;
  const auto variables = probe_variables(logs);

  RecordedRun run{
      .recording = {.command = quoted(command), .recorder = KERNTIME_VERSION, .started_at = std::time(nullptr)}};
  const Time start = std::chrono::steady_clock::now().time_since_epoch();
  const Ending ending = run_child(program, command, variables);
  run.recording.exit_status = ending.status;
  run.recording.signal = ending.signal;
  collect(logs.path(), start, run.recording);

  constexpr int kLoaderFailed = 127;
  run.started = run.recording.observed || ending.status != kLoaderFailed || !ElfFile(program).needs("libcuda.so.1");
  if (auto why = why_no_gpu(run.recording, !run.started || exists(logs.path() / wire::kDriverWantedMarker))) {
    run.no_gpu = fmt::format("{} needs a GPU, but {}", command.front(), *why);
  }
  return run;
}

}  // namespace kerntime
