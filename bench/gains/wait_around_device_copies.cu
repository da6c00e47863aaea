// redundant-sync, twice: a wait after a kernel of 10 µs, and another after copying a megabyte on the device.
#include "workload.hpp"

int main() {
  const int count = 1 << 18;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  unsigned *state = zeros(count), *snapshot = zeros(count);
  cudaMemcpyAsync(snapshot, state, count * sizeof(unsigned), cudaMemcpyDeviceToDevice, stream);

  return time_in_turns(state, stream, [&] {
    for (int step = 0; step < 1500; ++step) {
      advance<<<1, kThreads, 0, stream>>>(state, step, 10);
#ifndef FIXED
      cudaStreamSynchronize(stream);
#endif
      cudaMemcpyAsync(snapshot, state, count * sizeof(unsigned), cudaMemcpyDeviceToDevice, stream);
#ifndef FIXED
      cudaStreamSynchronize(stream);
#endif
    }
    return download(snapshot);
  });
}
