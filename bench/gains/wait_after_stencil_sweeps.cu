// redundant-sync: a stream wait after each sweep of a stencil over two million cells.
#include <utility>

#include "workload.hpp"

constexpr unsigned kCells = 1 << 21;

__global__ void sweep(const unsigned* from, unsigned* to) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[(i - 1) % kCells] + 3 * from[i] + from[(i + 1) % kCells] + 1;
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  unsigned *state = zeros(kCells), *next = zeros(kCells);
  sweep<<<kCells / 256, 256, 0, stream>>>(state, next);

  return time_in_turns(state, stream, [&] {
    for (int step = 0; step < 3000; ++step) {
      sweep<<<kCells / 256, 256, 0, stream>>>(state, next);
#ifndef FIXED
      cudaStreamSynchronize(stream);
#endif
      std::swap(state, next);
    }
    return download(state);
  });
}
