// Correct uses of pinned memory that a page guard could break. Each prints the sum of what the memory ends up holding.
#include <aio.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <numeric>
#include <thread>

#include "../stand_ins/driver.hpp"
#include "host_memory.hpp"

namespace {

int* numbers(int* data = pinned()) {
  std::iota(data, data + kCount, 0);
  return downloaded(data);
}

void print_sum(const int* data) { std::printf("%d\n", std::accumulate(data, data + kCount, 0)); }

void require_all(ssize_t bytes, const char* what) { require(bytes == static_cast<ssize_t>(kBytes), what); }

template <class Save, class Load>
void through_descriptor(Save save, Load load) {
  const int file = open("numbers", O_RDWR | O_CREAT | O_TRUNC, 0600);
  require(file >= 0, "open");
  int* copy = pinned();
  require_all(save(file, numbers()), "saving");
  lseek(file, 0, SEEK_SET);
  require_all(load(file, downloaded(copy)), "loading");
  print_sum(copy);
}

void read_and_write() {
  through_descriptor([](int file, int* data) { return write(file, data, kBytes); },
                     [](int file, int* data) { return read(file, data, kBytes); });
}

void pread_and_pwrite() {
  through_descriptor([](int file, int* data) { return pwrite(file, data, kBytes, 0); },
                     [](int file, int* data) { return pread(file, data, kBytes, 0); });
}

std::array<iovec, 2> halves(int* data) { return {{{data, kBytes / 2}, {data + kCount / 2, kBytes / 2}}}; }

void readv_and_writev() {
  through_descriptor([](int file, int* data) { return writev(file, halves(data).data(), 2); },
                     [](int file, int* data) { return readv(file, halves(data).data(), 2); });
}

void preadv2_and_pwritev2() {
  through_descriptor([](int file, int* data) { return pwritev2(file, halves(data).data(), 2, 0, 0); },
                     [](int file, int* data) { return preadv2(file, halves(data).data(), 2, 0, 0); });
}

void by_syscall() {
  through_descriptor([](int file, int* data) { return syscall(SYS_write, file, data, kBytes); },
                     [](int file, int* data) { return syscall(SYS_preadv, file, halves(data).data(), 2, 0, 0); });
}

void many_messages() {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data()) == 0, "socketpair");
  const auto pass = [](int* data, auto transfer) {
    std::array<iovec, 2> parts = halves(data);
    std::array<mmsghdr, 2> messages = {
        {{{.msg_iov = parts.data(), .msg_iovlen = 1}}, {{.msg_iov = &parts[1], .msg_iovlen = 1}}}};
    require(transfer(messages.data()) == 2, "both messages");
  };
  int* copy = pinned();
  pass(numbers(), [&](mmsghdr* messages) { return sendmmsg(ends[0], messages, 2, 0); });
  pass(downloaded(copy), [&](mmsghdr* messages) { return recvmmsg(ends[1], messages, 2, 0, nullptr); });
  print_sum(copy);
}

// Each call finds the memory under guard again.
void filled_by_the_kernel() {
  int* data = pinned();
  require_all(getrandom(downloaded(data), kBytes, 0), "getrandom");
  require(getentropy(downloaded(data), 256) == 0, "getentropy");
  require(getcwd(reinterpret_cast<char*>(downloaded(data)), kBytes) != nullptr, "getcwd");
  require(access(reinterpret_cast<char*>(downloaded(data)), F_OK) == 0 || errno != EFAULT, "a path");
  require(stat(".", reinterpret_cast<struct stat*>(downloaded(data))) == 0, "stat");
  require(pipe(downloaded(data)) == 0, "pipe");
  const int end = data[0];
  require(ioctl(end, FIONREAD, downloaded(data)) == 0, "ioctl");
  require(syscall(SYS_getcpu, downloaded(data), nullptr, nullptr) == 0, "a system call with no row");
  print_sum(numbers(data));
}

ssize_t asynchronously(int file, int* data, int operation, int (*start)(aiocb*)) {
  aiocb request{.aio_fildes = file, .aio_lio_opcode = operation, .aio_buf = data, .aio_nbytes = kBytes};
  require(start(&request) == 0, "starting a request");
  finish();  // which would guard the memory again
  while (aio_error(&request) == EINPROGRESS) std::this_thread::yield();
  return aio_return(&request);
}

void aio_read_and_write() {
  through_descriptor([](int file, int* data) { return asynchronously(file, data, LIO_WRITE, aio_write); },
                     [](int file, int* data) { return asynchronously(file, data, LIO_READ, aio_read); });
}

void listed_requests() {
  constexpr auto kList = [](aiocb* request) { return lio_listio(LIO_NOWAIT, &request, 1, nullptr); };
  through_descriptor([=](int file, int* data) { return asynchronously(file, data, LIO_WRITE, kList); },
                     [=](int file, int* data) { return asynchronously(file, data, LIO_READ, kList); });
}

void buffer_of_a_stream() {
  std::FILE* file = std::fopen("numbers", "w");
  require(file != nullptr, "fopen");
  require(std::setvbuf(file, reinterpret_cast<char*>(pinned()), _IOFBF, kBytes) == 0, "setvbuf");
  std::fputs("first", file);
  std::fputs("second", file);
  finish();
  require(std::fclose(file) == 0, "fclose");
  print_sum(numbers());
}

void thread_of_a_timer() {
  static const int* const data = numbers();
  static std::atomic<bool> is_done = false;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = [](sigval /*value*/) {
    print_sum(data);
    is_done = true;
  };
  timer_t timer{};
  const itimerspec soon{.it_value = {.tv_nsec = 1}};
  require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &soon, nullptr) == 0, "timer");
  while (!is_done) std::this_thread::yield();
}

// Unbuffered, so that the C library hands the memory straight to the kernel.
void fread_and_fwrite() {
  std::FILE* file = std::fopen("numbers", "w+");
  require(file != nullptr && std::setvbuf(file, nullptr, _IONBF, 0) == 0, "fopen");
  int* copy = pinned();
  require(std::fwrite(numbers(), sizeof(int), kCount, file) == kCount, "fwrite");
  require(std::fseek(file, 0, SEEK_SET) == 0, "fseek");
  require(std::fread(downloaded(copy), sizeof(int), kCount, file) == kCount, "fread");
  std::fclose(file);
  print_sum(copy);
}

void threads() {
  int* data = pinned();
  std::array<std::thread, 8> workers;
  const std::size_t share = kCount / workers.size();
  for (int round = 0; round < 10; ++round) {
    downloaded(data);
    for (std::size_t first = 0; std::thread & worker : workers) {
      worker = std::thread([=] { std::iota(data + first, data + first + share, static_cast<int>(first)); });
      first += share;
    }
    for (std::thread& worker : workers) worker.join();
  }
  print_sum(data);
}

void thread_that_blocks_signals() {
  const int* data = numbers();
  std::thread([data] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    print_sum(data);
  }).join();
}

void handler_that_blocks_signals() {
  static const int* const data = numbers();
  static volatile std::sig_atomic_t last = 0;
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { last = data[kCount - 1]; };
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, nullptr);
  std::raise(SIGUSR1);
  require(last == static_cast<int>(kCount) - 1, "the handler's read");
  print_sum(data);
}

void forked_child() {
  const int* data = numbers(registered());
  const pid_t child = fork();
  if (child == 0) _exit(data[kCount - 1] == static_cast<int>(kCount) - 1 ? 0 : 1);
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child's read");
  print_sum(data);
}

void unregistered() {
  int* data = numbers(registered());
  require(data[1] == 1, "a read");
  check(cuMemHostUnregister(downloaded(data)));
  finish();
  require(clock_getres(CLOCK_PROCESS_CPUTIME_ID, reinterpret_cast<timespec*>(data)) == 0,
          "a system call that no hook opens memory for");
  std::iota(data, data + kCount, 0);
  print_sum(data);
}

void written_by_the_driver() {
  int* data = numbers();
  stand_in_fill_device_memory(1);
  check(cuMemcpyDtoH(data, on_device(), sizeof(int)));
  require(data[0] == 0x01010101, "the download");
  data[0] = 0;
  print_sum(data);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  return play(arguments, {{"read_and_write", read_and_write},
                          {"pread_and_pwrite", pread_and_pwrite},
                          {"readv_and_writev", readv_and_writev},
                          {"fread_and_fwrite", fread_and_fwrite},
                          {"preadv2_and_pwritev2", preadv2_and_pwritev2},
                          {"by_syscall", by_syscall},
                          {"many_messages", many_messages},
                          {"filled_by_the_kernel", filled_by_the_kernel},
                          {"aio_read_and_write", aio_read_and_write},
                          {"listed_requests", listed_requests},
                          {"buffer_of_a_stream", buffer_of_a_stream},
                          {"thread_of_a_timer", thread_of_a_timer},
                          {"threads", threads},
                          {"thread_that_blocks_signals", thread_that_blocks_signals},
                          {"handler_that_blocks_signals", handler_that_blocks_signals},
                          {"forked_child", forked_child},
                          {"unregistered", unregistered},
                          {"written_by_the_driver", written_by_the_driver}});
}
