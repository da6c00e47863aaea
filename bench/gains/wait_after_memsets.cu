// redundant-sync: each step clears a buffer and launches, with a device wait after both.
#include "workload.hpp"

int main() {
  const int count = 1 << 22;
  unsigned* state = zeros(kThreads);
  unsigned* sums = zeros(count);

  return time_in_turns(state, nullptr, [&] {
    for (int step = 0; step < 1000; ++step) {
      cudaMemset(sums, 0, count * sizeof(unsigned));
#ifndef FIXED
      cudaDeviceSynchronize();
#endif
      advance<<<1, kThreads>>>(state, step, 20);
#ifndef FIXED
      cudaDeviceSynchronize();
#endif
    }
    return download(state);
  });
}
