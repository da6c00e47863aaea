// redundant-sync: a device wait after each kernel of 2 µs.
#include "workload.hpp"

int main() {
  unsigned* state = zeros(kThreads);

  return time_in_turns(state, nullptr, [&] {
    for (int step = 0; step < 4000; ++step) {
      advance<<<1, kThreads>>>(state, step, 2);
#ifndef FIXED
      cudaDeviceSynchronize();
#endif
    }
    return download(state);
  });
}
