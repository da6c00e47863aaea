// launch-bound: one tiny kernel, again and again. The fix replays a graph of 200 of them.
#include "workload.hpp"

__global__ void bump(unsigned* state) { ++state[threadIdx.x]; }

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  unsigned* state = zeros(kThreads);
  bump<<<1, kThreads, 0, stream>>>(state);
  const auto submit = [&] {
    for (int i = 0; i < 200; ++i) bump<<<1, kThreads, 0, stream>>>(state);
  };
#ifdef FIXED
  const cudaGraphExec_t graph = graph_of(stream, submit);
#endif
  warm_up(state, stream);

  const auto start = Clock::now();
#ifdef FIXED
  for (int batch = 0; batch < 60; ++batch) cudaGraphLaunch(graph, stream);
#else
  for (int batch = 0; batch < 60; ++batch) submit();
#endif
  const unsigned result = download(state);
  const auto stop = Clock::now();
  return report(stop - start, result);
}
