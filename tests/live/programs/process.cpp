// Things that a process may do round its CUDA calls. Each scenario checks its own results.
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <stdexcept>

#include "gpu.hpp"

namespace {

constexpr int kManyLaunches = 20000;  // enough that the log has to grow several times

void launch_many(CUfunction function) {
  for (int i = 0; i < kManyLaunches; ++i) launch(function);
  check(cuCtxSynchronize());
}

void read_clock() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
}

void in_child(void (*act)()) {
  const pid_t child = fork();
  if (child == 0) {
    act();
    std::exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child ends well");
}

void become_new_program() {
  execl("/proc/self/exe", "process", "after_exec", nullptr);
  require(false, "exec");
}

void fork_before_cuda() {
  read_clock();
  in_child([] { run_kernel("in_child"); });
  run_kernel("in_parent");
}

void fork_after_cuda() {
  run_kernel("before");
  in_child([] {
    for (int i = 0; i < 1000; ++i) read_clock();
  });
  run_kernel("after");
}

void fork_and_exec() {
  run_kernel("before");
  in_child(become_new_program);
  run_kernel("after");
}

void exec_after_cuda() {
  run_kernel("before");
  become_new_program();
}

struct LaunchOnUnwind {
  ~LaunchOnUnwind() { run_kernel("unwinding"); }
};

void throw_and_catch() {
  try {
    const LaunchOnUnwind guard;
    run_kernel("before");
    throw std::runtime_error("thrown");
  } catch (const std::runtime_error&) {
    run_kernel("after");
  }
}

void exit_thread() {
  static int farewell = 0;
  const auto work = [](void*) -> void* {
    const LaunchOnUnwind guard;
    run_kernel("before");
    pthread_exit(&farewell);
  };
  pthread_t thread{};
  void* result = nullptr;
  pthread_create(&thread, nullptr, work, nullptr);
  require(pthread_join(thread, &result) == 0 && result == &farewell, "the thread's result arrives");
  run_kernel("after");
}

void cancel_thread(void* (*work)(void*)) {
  pthread_t thread{};
  void* result = nullptr;
  pthread_create(&thread, nullptr, work, nullptr);
  require(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED, "the thread is cancelled");
  run_kernel("after");
}

void cancel_after_cuda() {
  cancel_thread([](void*) -> void* {
    const LaunchOnUnwind guard;
    run_kernel("before");
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return nullptr;
  });
}

// Neither a clock read nor any call of the stand-in's is a cancellation point.
void cancel_pending_during_cuda() {
  static bool finished = false;
  run_kernel("before");
  cancel_thread([](void*) -> void* {
    pthread_cancel(pthread_self());
    read_clock();
    run_kernel("pending");
    finished = true;
    pthread_testcancel();
    return nullptr;
  });
  require(finished, "the thread runs up to its own cancellation point");
}

void close_descriptors() {
  CUfunction scale = start_with("scale");
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
  const int file = open("own_file", O_CREAT | O_RDWR, 0600);
  launch_many(scale);
  struct stat status {};
  require(fstat(file, &status) == 0 && status.st_size == 0, "the program's file stays open and empty");
}

void change_directory() {
  require(chdir("/") == 0, "chdir");
  launch_many(start_with("scale"));
}

void keep_errno() {
  errno = EDOM;
  read_clock();
  require(errno == EDOM, "errno survives a clock read");
  launch_many(start_with("scale"));
  require(errno == EDOM, "errno survives CUDA calls");
  timespec time{};
  constexpr clockid_t kNoSuchClock = 12345;
  require(clock_gettime(kNoSuchClock, &time) == -1 && errno == EINVAL, "a failed clock read sets errno");
}

void read_clock_in_handlers() {
  static std::atomic<int> handled;
  CUfunction scale = start_with("scale");
  struct sigaction action {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int /*signal*/) {
    read_clock();
    ++handled;
  };
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often{{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
  launch_many(scale);
  while (handled < 100) read_clock();
  std::signal(SIGALRM, SIG_IGN);
}

void limit_file_size() {
  CUfunction scale = start_with("scale");
  const rlimit limit{100'000, 100'000};
  require(setrlimit(RLIMIT_FSIZE, &limit) == 0, "setrlimit");
  launch_many(scale);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const int status = play(arguments, {{"fork_before_cuda", fork_before_cuda},
                                      {"fork_after_cuda", fork_after_cuda},
                                      {"fork_and_exec", fork_and_exec},
                                      {"exec_after_cuda", exec_after_cuda},
                                      {"after_exec", [] { run_kernel("after_exec"); }},
                                      {"throw_and_catch", throw_and_catch},
                                      {"exit_thread", exit_thread},
                                      {"cancel_after_cuda", cancel_after_cuda},
                                      {"cancel_pending_during_cuda", cancel_pending_during_cuda},
                                      {"close_descriptors", close_descriptors},
                                      {"change_directory", change_directory},
                                      {"keep_errno", keep_errno},
                                      {"read_clock_in_handlers", read_clock_in_handlers},
                                      {"limit_file_size", limit_file_size}});
  std::puts("done");
  return status;
}
