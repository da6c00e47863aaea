// redundant-sync: a device wait after each kernel of 2 µs.
#include "workload.hpp"

int main() {
  unsigned* state = zeros(kThreads);
  warm_up(state);

  const auto start = Clock::now();
  for (int step = 0; step < 4000; ++step) {
    advance<<<1, kThreads>>>(state, step, 2);
#ifndef FIXED
    cudaDeviceSynchronize();
#endif
  }
  const unsigned result = download(state);
  const auto stop = Clock::now();
  return report(stop - start, result);
}
