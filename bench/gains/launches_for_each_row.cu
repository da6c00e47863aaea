// launch-bound: a launch for each row of a table, in several passes. The fix replays a pass as one graph.
#include "workload.hpp"

constexpr int kRows = 1000, kColumns = 256;

__global__ void add_row(const unsigned* row, unsigned* sums, int weight) {
  sums[threadIdx.x] += (row[threadIdx.x] + 1) * weight;
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  unsigned *state = zeros(kColumns), *table = zeros(kRows * kColumns);
  add_row<<<1, kColumns, 0, stream>>>(table, state, 0);
  const auto submit = [&] {
    for (int row = 0; row < kRows; ++row) add_row<<<1, kColumns, 0, stream>>>(table + row * kColumns, state, row);
  };
#ifdef FIXED
  const cudaGraphExec_t graph = graph_of(stream, submit);
#endif

  return time_in_turns(state, stream, [&] {
#ifdef FIXED
    for (int batch = 0; batch < 12; ++batch) cudaGraphLaunch(graph, stream);
#else
  for (int batch = 0; batch < 12; ++batch) submit();
#endif
    return download(state);
  });
}
