// Times a launch, with no wait, by each clock in turn. It prints the two readings in nanoseconds.
#include <sys/time.h>

#include <chrono>
#include <ctime>

#include "gpu.hpp"

extern "C" double omp_get_wtime();  // omp.h belongs to the compiler, where a linter may not find it

namespace {

constexpr long kSecond = 1'000'000'000;

long by_clock_gettime() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);  // @clock_gettime
  return time.tv_sec * kSecond + time.tv_nsec;
}

long by_gettimeofday() {
  timeval time{};
  gettimeofday(&time, nullptr);  // @gettimeofday
  return time.tv_sec * kSecond + time.tv_usec * 1000;
}

long by_timespec_get() {
  timespec time{};
  timespec_get(&time, TIME_UTC);  // @timespec_get
  return time.tv_sec * kSecond + time.tv_nsec;
}

long by_clock() {
  return clock() * (kSecond / CLOCKS_PER_SEC);  // @clock
}

long by_steady_clock() {
  return std::chrono::steady_clock::now().time_since_epoch().count();  // @steady_clock
}

long by_system_clock() {
  return std::chrono::system_clock::now().time_since_epoch().count();  // @system_clock
}

long by_omp_get_wtime() {
  return static_cast<long>(omp_get_wtime() * kSecond);  // @omp_get_wtime
}

void time_launch(long (*read)()) {
  CUfunction scale = start_with("scale");
  const long start = read();
  launch(scale);
  const long stop = read();  // @second_read
  check(cuCtxSynchronize());
  std::printf("%ld %ld\n", start, stop);
  std::fprintf(stderr, "%ld ns\n", stop - start);
}

void time_launch_in(const char* library) { time_launch(symbol<long()>(open_library(library), "plugin_read_clock")); }

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"clock_gettime", [] { time_launch(by_clock_gettime); }},
                          {"gettimeofday", [] { time_launch(by_gettimeofday); }},
                          {"timespec_get", [] { time_launch(by_timespec_get); }},
                          {"clock", [] { time_launch(by_clock); }},
                          {"steady_clock", [] { time_launch(by_steady_clock); }},
                          {"system_clock", [] { time_launch(by_system_clock); }},
                          {"omp_get_wtime", [] { time_launch(by_omp_get_wtime); }},
                          {"own_library", [] { time_launch_in(std::getenv("OWN_PLUGIN")); }},
                          {"installed_library", [] { time_launch_in(std::getenv("INSTALLED_PLUGIN")); }}});
}
