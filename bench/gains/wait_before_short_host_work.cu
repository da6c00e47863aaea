// redundant-sync: the wait keeps 50 µs of host work from overlapping a kernel of 100 µs.
#include "workload.hpp"

int main() {
  unsigned* state = zeros(kThreads);

  return time_in_turns(state, nullptr, [&] {
    unsigned input = 1;
    for (int step = 0; step < 300; ++step) {
      input = host_work(input, 50);
      advance<<<1, kThreads>>>(state, input, 100);
#ifndef FIXED
      cudaDeviceSynchronize();
#endif
    }
    return download(state);
  });
}
