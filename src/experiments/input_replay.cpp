#include "experiments/input_replay.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>
#include <vector>

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// Puts what waits in our standard input into an empty pipe, without taking it. Gives 0 at its end.
ssize_t show_input(int pipe, std::span<char> room) {
  const ssize_t shown = tee(STDIN_FILENO, pipe, room.size(), SPLICE_F_NONBLOCK);
  if (shown >= 0 || errno != EINVAL) return shown;
  const ssize_t peeked = recv(STDIN_FILENO, room.data(), room.size(), MSG_PEEK | MSG_DONTWAIT);
  return peeked > 0 ? write(pipe, room.data(), static_cast<std::size_t>(peeked)) : peeked;
}

}  // namespace

InputReplay::InputReplay() {
  struct stat status {};
  if (fstat(STDIN_FILENO, &status) != 0 || isatty(STDIN_FILENO) != 0) return;
  is_file_ = S_ISREG(status.st_mode);
  is_stream_ = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
  kept_ = is_stream_ ? folder_.path() / "input" : "/proc/self/fd/0";
  if (is_file_) start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (is_stream_) const Descriptor made(kept_, O_WRONLY | O_CREAT);
}

Descriptor InputReplay::for_rerun() const {
  Descriptor input(kept_, O_RDONLY);
  lseek(input.number(), start_, SEEK_SET);
  return input;
}

InputReplay::Feed::Feed(InputReplay& input) : input_(input) {
  if (std::exchange(input.has_fed_, true) && input.is_file_) program_end_ = input.for_rerun();
  if (!input.is_stream_) return;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(std::string("cannot make a pipe: ") + std::strerror(errno));
  program_end_ = Descriptor(ends[0]);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);

  // The thread is born with every signal blocked: they are run_child's to take.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pump_ = std::thread([this, end = ends[1]] { pump(Descriptor(end)); });
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

InputReplay::Feed::~Feed() {
  over_ = true;
  if (pump_.joinable()) pump_.join();
}

bool InputReplay::Feed::wait_for_input() const {
  constexpr int kPeriodMs = 20;
  for (pollfd asked{STDIN_FILENO, POLLIN, 0}; !over_;) {
    if (poll(&asked, 1, kPeriodMs) != 0) return true;
  }
  return false;
}

// Gives how many of the bytes the program has read. Nothing signals that a pipe has become empty.
std::size_t InputReplay::Feed::wait_until_read(std::size_t offered) const {
  for (std::chrono::microseconds pause = 10us;; pause = std::min<std::chrono::microseconds>(2 * pause, 10ms)) {
    const bool is_last_look = over_;
    int left = 0;
    ioctl(program_end_.number(), FIONREAD, &left);
    if (left == 0 || is_last_look) return offered - static_cast<std::size_t>(left);
    std::this_thread::sleep_for(pause);
  }
}

void InputReplay::Feed::pump(const Descriptor& to_program) {
  const Descriptor copy(open(input_.kept_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  std::vector<char> bytes(64 << 10);
  off_t repeated = 0;
  for (ssize_t count = 0; !over_ && (count = pread(copy.number(), bytes.data(), bytes.size(), repeated)) > 0;) {
    count = write(to_program.number(), bytes.data(), static_cast<std::size_t>(count));
    if (count <= 0) return;
    repeated += static_cast<off_t>(wait_until_read(static_cast<std::size_t>(count)));
  }
  while (wait_for_input()) {
    const ssize_t shown = show_input(to_program.number(), bytes);
    if (shown < 0 && errno == EAGAIN) continue;
    if (shown <= 0) return;
    for (std::size_t used = wait_until_read(static_cast<std::size_t>(shown)); used != 0;) {
      const ssize_t taken = read(STDIN_FILENO, bytes.data(), used);
      if (taken <= 0) return;
      used -= static_cast<std::size_t>(taken);
      if (!input_.lost_) input_.lost_ = write(copy.number(), bytes.data(), static_cast<std::size_t>(taken)) != taken;
    }
  }
}

}  // namespace kerntime
