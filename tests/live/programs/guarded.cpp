// Correct uses of pinned memory that a page guard could break. Each prints the sum of what the memory ends up holding.
#include <fcntl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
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

void require_all(ssize_t bytes, const char* what) { require(bytes == kBytes, what); }

template <class Save, class Load>
void through_descriptor(Save save, Load load) {
  const int file = open("numbers", O_RDWR | O_CREAT | O_TRUNC, 0600);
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

// Unbuffered, so that the C library hands the memory straight to the kernel.
void fread_and_fwrite() {
  std::FILE* file = std::fopen("numbers", "w+");
  require(file != nullptr && std::setvbuf(file, nullptr, _IONBF, 0) == 0, "fopen");
  int* copy = pinned();
  require(std::fwrite(numbers(), sizeof(int), kCount, file) == kCount, "fwrite");
  std::rewind(file);
  require(std::fread(downloaded(copy), sizeof(int), kCount, file) == kCount, "fread");
  std::fclose(file);
  print_sum(copy);
}

void threads() {
  int* data = pinned();
  std::array<std::thread, 8> workers;
  constexpr std::size_t kShare = kCount / workers.size();
  for (int round = 0; round < 10; ++round) {
    downloaded(data);
    for (std::size_t first = 0; std::thread & worker : workers) {
      worker = std::thread([=] { std::iota(data + first, data + first + kShare, static_cast<int>(first)); });
      first += kShare;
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
  require(last == kCount - 1, "the handler's read");
  print_sum(data);
}

void forked_child() {
  const int* data = numbers(registered());
  const pid_t child = fork();
  if (child == 0) _exit(data[kCount - 1] == kCount - 1 ? 0 : 1);
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child's read");
  print_sum(data);
}

void unregistered() {
  int* data = numbers(registered());
  require(data[1] == 1, "a read");
  check(cuMemHostUnregister(downloaded(data)));
  finish();
  require(getcwd(reinterpret_cast<char*>(data), kBytes) != nullptr, "a system call that no hook opens memory for");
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
                          {"threads", threads},
                          {"thread_that_blocks_signals", thread_that_blocks_signals},
                          {"handler_that_blocks_signals", handler_that_blocks_signals},
                          {"forked_child", forked_child},
                          {"unregistered", unregistered},
                          {"written_by_the_driver", written_by_the_driver}});
}
