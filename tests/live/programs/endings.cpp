// Makes many calls, the last of them a mistake, and then ends without running its exit handlers.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "gpu.hpp"

namespace {

void work() {
  CUfunction scale = start_with("scale");
  for (int i = 0; i < 3000; ++i) launch(scale);
  check(cuCtxSynchronize());
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(scale);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @last_call
  take_difference(start, stop);
}

void await_interrupt() {
  std::puts("ready");
  std::fflush(stdout);
  alarm(60);  // so that it cannot outlive a failed test for long
  pause();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGINT, SIG_DFL);  // a shell's background jobs ignore it
  work();
  return play(arguments, {{"SIGKILL", [] { std::raise(SIGKILL); }},
                          {"SIGTERM", [] { std::raise(SIGTERM); }},
                          {"SIGKILL_after_a_second", [] { sleep(1), std::raise(SIGKILL); }},
                          {"SIGINT", [] { std::raise(SIGINT); }},
                          {"SIGSEGV", [] { std::raise(SIGSEGV); }},
                          {"SIGABRT", std::abort},
                          {"_exit", [] { _exit(0); }},
                          {"await_interrupt", await_interrupt}});
}
