// hidden-sync: each step frees its scratch memory. The fix allocates once, outside the loop.
#include "workload.hpp"

__global__ void mix(unsigned* state, unsigned* scratch) {
  scratch[threadIdx.x] = state[threadIdx.x];
  __syncthreads();
  state[threadIdx.x] += 2 * scratch[kThreads - 1 - threadIdx.x];
}

int main() {
  const int scratch_bytes = 1 << 16;
  unsigned* state = zeros(kThreads);
  unsigned* scratch;
  mix<<<1, kThreads>>>(state, zeros(kThreads));

  return time_in_turns(state, nullptr, [&] {
#ifdef FIXED
    cudaMalloc(&scratch, scratch_bytes);
#endif
    unsigned input = 1;
    for (int step = 0; step < 300; ++step) {
      input = host_work(input, 40);
#ifndef FIXED
      cudaMalloc(&scratch, scratch_bytes);
#endif
      advance<<<1, kThreads>>>(state, input, 100);
      mix<<<1, kThreads>>>(state, scratch);
#ifndef FIXED
      cudaFree(scratch);
#endif
    }
#ifdef FIXED
    cudaFree(scratch);
#endif
    return download(state);
  });
}
