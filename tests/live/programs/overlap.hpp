// A wait between these two loses enough time for a warning.
#pragma once

#include <unistd.h>

#include "gpu.hpp"

inline constexpr unsigned kOverlapMicroseconds = 40'000;

inline void launch_long_kernel() {
  check(cuLaunchKernel(kernel("spin"), 64, 2, 1, 256, 1, 1, kOverlapMicroseconds, nullptr, nullptr, nullptr));
}

inline void work_on_the_host() { usleep(kOverlapMicroseconds); }
