// redundant-sync, three times: a wait after each stage, of 5, 10 and 25 µs.
#include "workload.hpp"

int main() {
  unsigned* state = zeros(kThreads);
  warm_up(state);

  const auto start = Clock::now();
  for (int step = 0; step < 800; ++step) {
    advance<<<1, kThreads>>>(state, step, 5);
#ifndef FIXED
    cudaDeviceSynchronize();
#endif
    advance<<<1, kThreads>>>(state, step, 10);
#ifndef FIXED
    cudaDeviceSynchronize();
#endif
    advance<<<1, kThreads>>>(state, step, 25);
#ifndef FIXED
    cudaDeviceSynchronize();
#endif
  }
  const unsigned result = download(state);
  const auto stop = Clock::now();
  return report(stop - start, result);
}
