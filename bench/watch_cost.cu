// A loop of tiny launches, with more or less host-visible memory for --watch-memory to guard.
// usage: watch_cost none|idle|round_trip ITERATIONS_IN_A_TURN
#include <cstdlib>
#include <string>

#include "turns.hpp"

constexpr int kBytes = 4096;

__global__ void bump(int* values) { ++values[threadIdx.x]; }

void launches(int* values, int iterations) {
  for (int i = 0; i < iterations; ++i) bump<<<1, 32>>>(values);
  cudaDeviceSynchronize();
}

// Every iteration guards the page, and the host's access opens it again.
void round_trips(int* values, int* pinned, int iterations) {
  for (int i = 0; i < iterations; ++i) {
    cudaMemcpyAsync(values, pinned, kBytes, cudaMemcpyHostToDevice);
    bump<<<1, 32>>>(values);
    cudaMemcpyAsync(pinned, values, kBytes, cudaMemcpyDeviceToHost);
    cudaDeviceSynchronize();
    pinned[1] = pinned[0];
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string memory = argv[1];
  const int warm_up = 500, iterations = std::atoi(argv[2]);
  int *values, *pinned = nullptr;
  cudaMalloc(&values, kBytes);
  cudaMemset(values, 0, kBytes);
  if (memory != "none") {
    cudaMallocHost(&pinned, kBytes);
    cudaMemcpy(pinned, values, kBytes, cudaMemcpyDeviceToHost);
  }
  const bool travels = memory == "round_trip";
  const auto loop = [&](int count) { travels ? round_trips(values, pinned, count) : launches(values, count); };
  loop(warm_up);
  const int turns = take_turns(iterations, loop);

  int bumps = 0;
  cudaMemcpy(&bumps, values, sizeof bumps, cudaMemcpyDeviceToHost);
  return bumps == warm_up + turns * iterations ? 0 : 1;
}
