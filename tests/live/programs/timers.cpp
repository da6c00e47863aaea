// Timers round a kernel that takes time: by clocks of CPU time, by MPI's, in a struct, and round a compiler.
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <string>

#include "gpu.hpp"

extern "C" double MPI_Wtime();  // NOLINT(readability-identifier-naming): MPI's name

namespace {

constexpr unsigned kMicroseconds = 100'000;

void spin() {
  static CUfunction function = start_with("spin");
  check(cuLaunchKernel(function, 64, 2, 1, 256, 1, 1, kMicroseconds, nullptr, nullptr, nullptr));
}

void spin_and_wait() {
  spin();
  check(cuCtxSynchronize());
}

void by_clock() {
  const std::clock_t begin = clock();
  spin_and_wait();
  const std::clock_t end = clock();  // @clock
  std::printf("%ld\n", end - begin);
}

void by_thread_clock() {
  timespec begin{};
  timespec end{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
  spin_and_wait();
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);  // @thread_clock
  std::printf("%ld\n", end.tv_nsec - begin.tv_nsec);
}

void by_getrusage() {
  rusage begin{};
  rusage end{};
  getrusage(RUSAGE_SELF, &begin);
  spin_and_wait();
  getrusage(RUSAGE_SELF, &end);  // @getrusage
  std::printf("%ld\n", end.ru_utime.tv_usec - begin.ru_utime.tv_usec);
}

void memory_by_getrusage() {
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_SELF, &before);
  spin();
  getrusage(RUSAGE_SELF, &after);
  std::printf("%ld\n", after.ru_maxrss - before.ru_maxrss);
  check(cuCtxSynchronize());
}

double seconds() { return MPI_Wtime(); }  // @mpi

void by_mpi() {
  for (int box = 0; box < 4; ++box) {
    double weight = seconds();
    spin();
    weight = (seconds() - weight) / 2;
    std::printf("%f %f\n", weight, MPI_Wtime());
  }
  check(cuCtxSynchronize());
}

struct Watch {
  timespec from, to;
};
void watch_start(Watch* watch) { clock_gettime(CLOCK_MONOTONIC, &watch->from); }
void watch_stop(Watch* watch) { clock_gettime(CLOCK_MONOTONIC, &watch->to); }
long watch_ns(const Watch* watch) { return watch->to.tv_nsec - watch->from.tv_nsec; }

void by_one_struct_twice() {
  Watch watch{};
  watch_start(&watch);
  spin_and_wait();
  watch_stop(&watch);
  std::printf("%ld\n", watch_ns(&watch));

  watch_start(&watch);
  spin();
  watch_stop(&watch);  // @second_use
  std::printf("%ld\n", watch_ns(&watch));
  check(cuCtxSynchronize());
}

void start_compiler() { symbol<long()>(open_library(std::getenv("INSTALLED_PLUGIN")), "plugin_read_clock")(); }

void pause_for_long() { usleep(3 * kMicroseconds); }

void time_loading(const char* image, void (*first)(), void (*second)()) {
  CUmodule module = nullptr;
  const auto begin = std::chrono::steady_clock::now();  // @loading
  first();
  second();
  check(cuModuleLoadData(&module, image));
  spin_and_wait();
  const auto end = std::chrono::steady_clock::now();
  std::printf("%ld\n", (end - begin).count());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  static const std::string compiled(100, ' ');
  spin_and_wait();
  return play(arguments, {{"clock", by_clock},
                          {"thread_clock", by_thread_clock},
                          {"getrusage", by_getrusage},

                          {"memory", memory_by_getrusage},
                          {"mpi", by_mpi},
                          {"struct", by_one_struct_twice},
                          {"compiles", [] { time_loading(compiled.c_str(), start_compiler, pause_for_long); }},
                          {"works_first", [] { time_loading(compiled.c_str(), pause_for_long, start_compiler); }},
                          {"built_in", [] { time_loading("in the program", start_compiler, pause_for_long); }}});
}
