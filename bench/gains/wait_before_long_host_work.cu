// redundant-sync: an event wait after each kernel of 20 µs, in a loop whose pace the host's work sets.
#include "workload.hpp"

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaEvent_t done;
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  unsigned* state = zeros(kThreads);

  return time_in_turns(state, stream, [&] {
    unsigned input = 1;
    for (int step = 0; step < 600; ++step) {
      input = host_work(input, 45);
      advance<<<1, kThreads, 0, stream>>>(state, input, 20);
      cudaEventRecord(done, stream);
#ifndef FIXED
      cudaEventSynchronize(done);
#endif
    }
    return download(state);
  });
}
