// Steps that are timed rightly, or with `wrong` not. It marks a part of them for each kind of window.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

using Clock = std::chrono::steady_clock;

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

int main(int, char** argv) {
  const bool waits = std::string(argv[1]) != "wrong";
  const int steps = std::atoi(argv[2]);
  spin<<<1024, 256>>>(1);
  cudaDeviceSynchronize();
  Clock::duration total{};
  for (int step = 0; step < steps; ++step) {
    if (step == 100) cudaProfilerStart();
    if (step == 110) cudaProfilerStop();
    if (step == 200) nvtxRangePushA("part");
    if (step == 220) nvtxRangePop();
    const auto start = Clock::now();
    spin<<<1024, 256>>>(2'000'000);
    if (waits) cudaDeviceSynchronize();
    const auto stop = Clock::now();  // the timer's end
    total += stop - start;
    if (!waits) cudaDeviceSynchronize();
  }
  std::printf("%d %d\n", total.count() > 0, cudaGetLastError());
}
