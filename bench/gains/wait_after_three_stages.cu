// redundant-sync, three times: a wait after each stage, of 5, 10 and 25 µs.
#include "workload.hpp"

int main() {
  unsigned* state = zeros(kThreads);

  return time_in_turns(state, nullptr, [&] {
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
    return download(state);
  });
}
