#include "experiments/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "runner/proc.hpp"

namespace kerntime {
namespace {

constexpr int kCannotExecute = 127;  // as a shell has it

[[noreturn]] void become(const std::filesystem::path& program, const std::vector<std::string>& words,
                         const ChildOptions& options, const std::map<int, Descriptor>& descriptors) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  take_options(options);
  for (const auto& [number, replacement] : descriptors) dup2(replacement.number(), number);
  execute(program, words);
  _exit(kCannotExecute);
}

// Returns whether there was one that may be killed.
bool kill_children() {
  bool any = false;
  for (const pid_t process : proc::pids_in()) {
    if (proc::status_of(process).parent == getpid()) any |= kill(process, SIGKILL) == 0;
  }
  return any;
}

// Each child that ends leaves its own children to us.
void end_descendants() {
  for (pid_t ended = 0; ended >= 0;) {
    ended = waitpid(-1, nullptr, WNOHANG);
    if (ended == 0) ended = kill_children() ? waitpid(-1, nullptr, 0) : -1;
  }
}

// Gives its wait status, once no descendant is left.
int see_to_end(pid_t program, int line) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  const Descriptor endings(signalfd(-1, &child_signal, SFD_CLOEXEC | SFD_NONBLOCK));
  int status = 0;
  for (pid_t ended = 0; ended != program && ended >= 0;) {
    ended = waitpid(-1, &status, WNOHANG);
    if (ended != 0) continue;
    constexpr int kLongestWaitMs = 100;
    std::array<pollfd, 2> asked = {{{line, POLLIN, 0}, {endings.number(), POLLIN, 0}}};
    poll(asked.data(), asked.size(), kLongestWaitMs);
    for (signalfd_siginfo info{}; read(endings.number(), &info, sizeof info) > 0;) {
    }
    if (asked[0].revents == 0) continue;
    kill(-program, SIGKILL);
    kill(program, SIGKILL);
    ended = waitpid(program, &status, 0);
  }
  end_descendants();
  return status;
}

// `start` runs in the command's process, and does not return.
[[noreturn]] void supervise(int line, const std::function<void()>& start, const std::function<void()>& clean_up) {
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &usual);
  const auto usual_for_children = std::signal(SIGCHLD, SIG_DFL);  // were it ignored, the status would be lost
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  try {
    const pid_t program = fork();
    if (program == 0) {
      std::signal(SIGCHLD, usual_for_children);
      sigprocmask(SIG_SETMASK, &usual, nullptr);
      start();
    }
    const int status = program > 0 ? see_to_end(program, line) : W_EXITCODE(kCannotExecute, 0);
    send(line, &status, sizeof status, MSG_NOSIGNAL);
    for (char byte = 0; read(line, &byte, 1) > 0;) {
    }
    clean_up();
  } catch (const std::exception& error) {  // kerntime may be gone, and cannot say it
    dprintf(STDERR_FILENO, "kerntime: %s\n", error.what());
  }
  _exit(0);
}

}  // namespace

Supervisor::Supervisor(const std::vector<std::string>& command, const ChildOptions& options,
                       const std::map<int, Descriptor>& descriptors, const std::function<void()>& clean_up)
    : options_(options) {
  const std::filesystem::path program = find_program(command.front());
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) process_ = fork();
  line_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  if (process_ < 0) throw Error(fmt::format("cannot run {} again: {}", command.front(), std::strerror(errno)));
  if (process_ != 0) return;
  line_ = Descriptor();
  supervise(
      far_end.number(), [&] { become(program, command, options, descriptors); }, clean_up);
}

Supervisor::~Supervisor() {
  line_ = Descriptor();
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Ending Supervisor::wait(const std::function<bool()>& is_interrupted) {
  constexpr int kPeriodMs = 50;
  const auto started = std::chrono::steady_clock::now();
  Ending ending;
  for (pollfd asked{line_.number(), POLLIN, 0}; poll(&asked, 1, kPeriodMs) <= 0;) {
    if (options_.while_running) options_.while_running();
    ending.timed_out = options_.time_limit && std::chrono::steady_clock::now() - started > *options_.time_limit;
    if (!ending.timed_out && !is_interrupted()) continue;
    send(line_.number(), "", 1, MSG_NOSIGNAL);
    break;
  }
  int status = SIGKILL;  // which is what the command gets if its supervisor is killed
  while (recv(line_.number(), &status, sizeof status, MSG_WAITALL) < 0 && errno == EINTR) {
  }
  ending.interrupted = is_interrupted();
  ending.take_wait_status(status);
  return ending;
}

}  // namespace kerntime
