#include "cli/safekeeping.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "cli/outputs.hpp"
#include "cli/precious_files.hpp"

namespace kerntime {
namespace {

// A signal's number while that signal waits for the recording, or else one of these.
constexpr int kSaving = 0, kNotSaving = -1;
constinit std::atomic<int> waiting_signal{kNotSaving};

enum class Whereabouts : std::uint8_t { logs, recording, nowhere };
constinit std::atomic<Whereabouts> whereabouts{Whereabouts::logs};

void say_in_handler(std::string_view line) { std::ignore = write(STDERR_FILENO, line.data(), line.size()); }

void end_by_signal(int signal) {
  if (whereabouts == Whereabouts::logs)
    say_in_handler("\nkerntime: interrupted. The run's logs were kept. To recover them, run: kerntime report\n");
  if (whereabouts == Whereabouts::recording)
    say_in_handler("\nkerntime: interrupted. The recording was saved, and kerntime report can read it\n");
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
}

void on_ending_signal(int signal) {
  const int error = errno;
  if (int saving = kSaving; waiting_signal.compare_exchange_strong(saving, signal)) {
    say_in_handler("\nkerntime: saving the recording first. Interrupt again to stop at once\n");
  } else {
    end_by_signal(signal);
  }
  errno = error;
}

// A limit on file sizes must give an error, but the programs that are started later must not inherit that.
class FileSizeErrors {
 public:
  FileSizeErrors() = default;
  FileSizeErrors(const FileSizeErrors&) = delete;
  FileSizeErrors& operator=(const FileSizeErrors&) = delete;
  ~FileSizeErrors() { std::signal(SIGXFSZ, previous_); }

 private:
  void (*previous_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

bool failed_before_any_kernel(const Recording& recording) {
  const auto launches = [](const Call& call) {
    return call.kind == CallKind::launch || call.kind == CallKind::launch_graph;
  };
  return recording.exit_status != 0 && std::ranges::none_of(recording.processes, [&](const Trace& trace) {
           return std::ranges::any_of(trace.calls, launches);
         });
}

}  // namespace

Safekeeping::Safekeeping(const std::string& name, const Member& own, bool quiet)
    : name_(name), output_(name, own), quiet_(quiet) {}

void Safekeeping::program_ended() const {
  if (is_safe_) whereabouts = Whereabouts::nowhere;
  if (!is_safe_ && !name_.empty()) waiting_signal = kSaving;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_ending_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void Safekeeping::save(const RecordedRun& run) {
  if (name_.empty()) return;
  std::exception_ptr failure;
  try {
    const FileSizeErrors errors;
    if (failed_before_any_kernel(run.recording) && holds_a_recording(name_)) {
      if (!quiet_)
        print_line(
            fmt::format("the program failed before it launched a kernel, so {} still holds the earlier run", name_));
    } else {
      output_.save(run.recording);
      is_safe_ = true;
      whereabouts = Whereabouts::recording;
      release(run);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (const int signal = waiting_signal.exchange(kNotSaving); signal > 0) end_by_signal(signal);
  if (failure) std::rethrow_exception(failure);
}

void Safekeeping::reported() {
  is_safe_ = true;
  whereabouts = Whereabouts::nowhere;
}

std::string Safekeeping::release(const RecordedRun& run) const {
  if (!run.logs) return "";
  if (!is_safe_ && (run.failure || (!run.no_gpu && !run.recording.processes.empty()))) {
    return fmt::format(". The run's logs stay in {}. To recover them, run: kerntime report", run.logs->path().string());
  }
  run.logs->remove();
  return "";
}

}  // namespace kerntime
