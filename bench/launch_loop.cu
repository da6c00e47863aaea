// The worst case for a recorder: tiny launches as fast as the host can make them.
// usage: launch_loop LAUNCHES_IN_A_TURN. Its last line has the monotonic time at which it leaves main.
#include <cstdlib>

#include "turns.hpp"

__global__ void bump(int* values) { ++values[threadIdx.x]; }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const int warm_up = 2000, launches = std::atoi(argv[1]);
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMemset(values, 0, 32 * sizeof(int));
  const auto loop = [&](int count) {
    for (int i = 0; i < count; ++i) bump<<<1, 32>>>(values);
    cudaDeviceSynchronize();
  };
  loop(warm_up);
  const int turns = take_turns(launches, loop);

  int bumps = 0;
  cudaMemcpy(&bumps, values, sizeof bumps, cudaMemcpyDeviceToHost);
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  std::printf("left main: %.6f\n", now.count());
  return bumps == warm_up + turns * launches ? 0 : 1;
}
