// launch-bound: a time step of three small kernels. The fix replays a graph of 25 steps.
#include "workload.hpp"

constexpr int kBlocks = 8, kBlock = 128;

__device__ int particle() { return blockIdx.x * blockDim.x + threadIdx.x; }
__global__ void pull(const unsigned* position, unsigned* force) { force[particle()] = position[particle()] / 2 + 1; }
__global__ void kick(const unsigned* force, unsigned* speed) { speed[particle()] += force[particle()]; }
__global__ void drift(const unsigned* speed, unsigned* position) { position[particle()] += speed[particle()]; }

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  unsigned *state = zeros(kBlocks * kBlock), *force = zeros(kBlocks * kBlock), *speed = zeros(kBlocks * kBlock);
  const auto step = [&] {
    pull<<<kBlocks, kBlock, 0, stream>>>(state, force);
    kick<<<kBlocks, kBlock, 0, stream>>>(force, speed);
    drift<<<kBlocks, kBlock, 0, stream>>>(speed, state);
  };
  step();
  const auto submit = [&] {
    for (int i = 0; i < 25; ++i) step();
  };
#ifdef FIXED
  const cudaGraphExec_t graph = graph_of(stream, submit);
#endif

  return time_in_turns(state, stream, [&] {
#ifdef FIXED
    for (int batch = 0; batch < 160; ++batch) cudaGraphLaunch(graph, stream);
#else
  for (int batch = 0; batch < 160; ++batch) submit();
#endif
    return download(state);
  });
}
