// The worst case for a recorder: tiny launches as fast as the host can make them.
// usage: launch_loop LAUNCHES. Prints the nanoseconds for each, then the monotonic time at which it leaves main.
#include <chrono>
#include <cstdio>
#include <cstdlib>

using Clock = std::chrono::steady_clock;

__global__ void bump(int* values) { ++values[threadIdx.x]; }

int main(int argc, char** argv) {
  const int warm_up = 2000;
  const int launches = argc > 1 ? std::atoi(argv[1]) : 100000;
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMemset(values, 0, 32 * sizeof(int));
  for (int i = 0; i < warm_up; ++i) bump<<<1, 32>>>(values);
  cudaDeviceSynchronize();

  const auto start = Clock::now();
  for (int i = 0; i < launches; ++i) bump<<<1, 32>>>(values);
  cudaDeviceSynchronize();
  const auto stop = Clock::now();

  int bumps = 0;
  cudaMemcpy(&bumps, values, sizeof bumps, cudaMemcpyDeviceToHost);
  std::printf("figures: %.1f %.6f\n", std::chrono::duration<double, std::nano>(stop - start).count() / launches,
              std::chrono::duration<double>(Clock::now().time_since_epoch()).count());
  return bumps == warm_up + launches ? 0 : 1;
}
