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

  return time_in_turns(state, stream, [&] {
#ifdef FIXED
    for (int batch = 0; batch < 60; ++batch) cudaGraphLaunch(graph, stream);
#else
  for (int batch = 0; batch < 60; ++batch) submit();
#endif
    return download(state);
  });
}
