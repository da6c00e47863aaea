// Ordinary programs with effects on files. Each has a kernel to time and a redundant wait, and adds a line to `runs`.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

#include "gpu.hpp"
#include "run_log.hpp"

namespace {

char** words = nullptr;  // after the scenario's name

void work() {
  CUfunction step = start_with("step");
  for (int i = 0; i < 3; ++i) {
    launch(step);
    check(cuCtxSynchronize());
  }
  std::puts("done");
}

// convert IN OUT [rm]
void convert() {
  std::ofstream out(words[1]);
  std::ifstream in(words[0]);
  require(in.is_open(), words[0]);
  const std::vector<int> numbers(std::istream_iterator<int>(in), {});
  work();
  for (const int number : numbers) out << number + 1 << '\n';
  if (words[2] != nullptr) std::filesystem::remove(words[0]);
}

// resume CHECKPOINT
void resume() {
  int step = 0;
  std::ifstream(words[0]) >> step;
  work();
  std::ofstream(words[0]) << step + 10 << '\n';
  std::ofstream(words[0] + std::string(".csv"), std::ios::app) << step + 10 << '\n';
}

void count_in_mapping(int file) {
  require(ftruncate(file, 1) == 0, "ftruncate");
  ++*static_cast<char*>(mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  work();
}

// Without the C library, as Go does it.
void append_unseen() {
#ifdef __aarch64__
  long file = 0;
  asm volatile("mov x8, %1\nmov x0, %2\nmov x1, %3\nmov x2, %4\nsvc 0\nmov %0, x0"
               : "=r"(file)
               : "i"(SYS_openat), "i"(AT_FDCWD), "r"(words[0]), "i"(O_WRONLY | O_APPEND)
               : "x0", "x1", "x2", "x8", "memory");
#else
  long file = SYS_open;
  asm volatile("syscall" : "+a"(file) : "D"(words[0]), "S"(O_WRONLY | O_APPEND) : "rcx", "r11", "memory");
#endif
  require(write(static_cast<int>(file), "x", 1) == 1, "write");
  work();
}

void append_by_syscall() {
  const long file = syscall(SYS_openat, AT_FDCWD, words[0], O_WRONLY | O_APPEND);
  require(write(static_cast<int>(file), "x", 1) == 1, "write");
  work();
}

void leave_temporary() {
  std::string name = "result-XXXXXX";
  require(mkstemp(name.data()) >= 0, "mkstemp");
  work();
}

// It works until it is interrupted, and then ends cleanly.
void serve() {
  std::signal(SIGINT, [](int /*number*/) { _exit(0); });
  work();
  const pid_t tool = getppid();
  if (fork() == 0) _exit(kill(tool, SIGINT));  // kerntime does not heed the program's own signals
  while (true) pause();
}

void print_much() {
  work();
  for (int line = 0; line < 300'000; ++line) std::printf("%099d\n", line);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  std::ofstream(run_log("runs"), std::ios::app) << "1\n";
  words = arguments + 2;
  return play(arguments, {{"work", work},
                          {"convert", convert},
                          {"resume", resume},
                          {"map", [] { count_in_mapping(open(words[0], O_RDWR | O_CREAT, 0600)); }},
                          {"share", [] { count_in_mapping(shm_open(words[0], O_RDWR | O_CREAT, 0600)); }},
                          {"append_unseen", append_unseen},
                          {"append_by_syscall", append_by_syscall},
                          {"leave_temporary", leave_temporary},
                          {"serve", serve},
                          {"print_much", print_much}});
}
