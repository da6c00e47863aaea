// redundant-sync, twice: a wait after a kernel of 10 µs, and another after copying a megabyte on the device.
#include "workload.hpp"

int main() {
  const int count = 1 << 18;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  unsigned *state = zeros(count), *snapshot = zeros(count);
  cudaMemcpyAsync(snapshot, state, count * sizeof(unsigned), cudaMemcpyDeviceToDevice, stream);
  warm_up(state, stream);

  const auto start = Clock::now();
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
  const unsigned result = download(snapshot);
  const auto stop = Clock::now();
  return report(stop - start, result);
}
