// hidden-sync: each step copies one word to pageable memory, then works on the host. The fix pins that memory.
#include "workload.hpp"

int main() {
  const int steps = 400;
  unsigned* state = zeros(kThreads);
  unsigned* history;
#ifdef FIXED
  cudaMallocHost(&history, steps * sizeof(unsigned));
#else
  history = new unsigned[steps]();
#endif
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  return time_in_turns(state, stream, [&] {
    unsigned input = 1;
    for (int step = 0; step < steps; ++step) {
      advance<<<1, kThreads, 0, stream>>>(state, input, 80);
      cudaMemcpyAsync(history + step, state, sizeof(unsigned), cudaMemcpyDeviceToHost, stream);
      input = host_work(input, 25);
    }
    const unsigned result = download(state);
    return result + history[steps / 2];
  });
}
