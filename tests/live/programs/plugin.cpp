// A library that is built twice: as one of the program's own, and as part of an installed package.
#include <ctime>

#include "gpu.hpp"

extern "C" {

long plugin_read_clock() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void plugin_launch(CUfunction function) {
  check(cuLaunchKernel(function, 64, 2, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr));
}

void* plugin_open(const char* path) { return open_library(path); }
}
