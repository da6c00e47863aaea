#include "runner/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/names.hpp"
#include "wire/environment.hpp"
#include "wire/job.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_run(const std::string& name, std::string_view why) {
  throw Error(fmt::format("cannot run {}: {}", name, why));
}

bool is_runnable(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// Holds back the signals that we wait for, and puts things back as they were.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &previous_);
    previous_child_handler_ = std::signal(SIGCHLD, SIG_DFL);  // were it ignored, the status would be lost
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    const timespec at_once{};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) {  // the Ctrl-C that ended the program must not end us
    }
    restore();
  }

  void restore() const {
    std::signal(SIGCHLD, previous_child_handler_);
    sigprocmask(SIG_SETMASK, &previous_, nullptr);
  }

  // No signal at all, if none comes in that time.
  [[nodiscard]] siginfo_t next(const timespec& moment) const {
    siginfo_t info{};
    sigtimedwait(&held_, &info, &moment);
    return info;
  }

 private:
  sigset_t held_{}, previous_{};
  void (*previous_child_handler_)(int);
};

// Returns the child, or throws with exec's own error, which comes back through a pipe.
pid_t start(const fs::path& program, const std::vector<std::string>& arguments, const ChildOptions& options,
            const HeldSignals& signals) {
  std::array<int, 2> pipe{};
  const pid_t child = pipe2(pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) cannot_run(arguments.front(), std::strerror(errno));
  int error = 0;
  if (child == 0) {
    signals.restore();
    take_options(options);
    execute(program, arguments);
    error = errno;
    _exit(write(pipe[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(pipe[1]);
  const bool failed = read(pipe[0], &error, sizeof error) > 0;
  close(pipe[0]);
  if (!failed) return child;
  waitpid(child, nullptr, 0);
  cannot_run(arguments.front(), error == ENOENT ? "its interpreter does not exist" : std::strerror(error));
}

}  // namespace

void Ending::take_wait_status(int wait_status) {
  signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  status = signal != 0 ? 128 + signal : WEXITSTATUS(wait_status);
}

void take_options(const ChildOptions& options) {
  for (const auto& [name, value] : options.variables) setenv(name.c_str(), value.c_str(), 1);
  for (int number = 0; const int replacement : {options.input, options.output, options.error}) {
    if (replacement >= 0) dup2(replacement, number);
    ++number;
  }
}

void execute(const fs::path& program, std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
  execv(program.c_str(), pointers.data());
}

fs::path find_program(const std::string& name) {
  if (contains(name, "/")) {
    std::error_code error;
    if (is_runnable(name)) return name;
    if (fs::is_directory(name, error)) cannot_run(name, "it is a folder");
    if (name.ends_with(".cu") && !error) cannot_run(name, "it is source code: compile it with nvcc -g first");
    cannot_run(name, error ? error.message() : "it is not executable");
  }
  std::istringstream folders{std::string(wire::variable("PATH", "/usr/bin:/bin"))};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::path path = fs::path(folder.empty() ? "." : folder) / name; is_runnable(path)) return path;
  }
  cannot_run(name, is_runnable(name) ? fmt::format("it is not on the PATH: write ./{}", name) : "no such program");
}

void refuse_rerun_in_job(std::string_view who) {
  for (const wire::JobVariables& names : wire::kJobVariables) {
    if (const char* size = std::getenv(names.size); size != nullptr && std::strtol(size, nullptr, 10) > 1) {
      throw Error(fmt::format("{} cannot rerun one rank of a job ({} is {})", who, names.size, size));
    }
  }
}

Ending run_child(const std::vector<std::string>& command, const ChildOptions& options) {
  const HeldSignals signals;
  const auto started = std::chrono::steady_clock::now();
  const pid_t child = start(find_program(command.front()), command, options, signals);
  Ending ending;
  int status = 0;
  const auto is_from_outside = [&](const siginfo_t& signal) {
    return signal.si_signo > 0 && signal.si_signo != SIGCHLD && signal.si_pid != child;
  };
  const auto interrupts = [&](const siginfo_t& signal) {
    return is_from_outside(signal) && signal.si_signo != SIGUSR1 && signal.si_signo != SIGUSR2;
  };
  while (waitpid(child, &status, WNOHANG) == 0) {
    const siginfo_t signal = signals.next({.tv_nsec = 50'000'000});
    ending.interrupted |= interrupts(signal);
    // The terminal signals the whole group, the program included. What a process sends us is passed on.
    if (is_from_outside(signal) && signal.si_code <= 0) kill(child, signal.si_signo);
    if (options.while_running) options.while_running();
    if (options.time_limit && std::chrono::steady_clock::now() - started > *options.time_limit) {
      ending.timed_out = true;
      kill(child, SIGKILL);
    }
  }
  for (siginfo_t late; (late = signals.next({})).si_signo > 0;) ending.interrupted |= interrupts(late);
  // A launcher ends all ranks when one fails, which is just when their recordings are wanted.
  if (options.outlasts_job) std::signal(SIGTERM, SIG_IGN);
  ending.take_wait_status(status);
  return ending;
}

}  // namespace kerntime
