// hidden-sync: downloads to pageable memory keep four streams from overlapping. The fix pins that memory.
#include "workload.hpp"

int main() {
  const int lanes = 4, count = 4096, bytes = count * sizeof(unsigned);
  unsigned* state = zeros(lanes * count);
  unsigned* results;
#ifdef FIXED
  cudaMallocHost(&results, lanes * bytes);
#else
  results = new unsigned[lanes * count]();
#endif
  cudaStream_t streams[lanes];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (cudaStream_t stream : streams) warm_up(state, stream);
  cudaMemcpy(results, state, lanes * bytes, cudaMemcpyDeviceToHost);

  return time_in_turns(state, nullptr, [&] {
    for (int step = 0; step < 150; ++step) {
      for (int lane = 0; lane < lanes; ++lane) {
        advance<<<1, kThreads, 0, streams[lane]>>>(state + lane * count, step, 100);
        cudaMemcpyAsync(results + lane * count, state + lane * count, bytes, cudaMemcpyDeviceToHost, streams[lane]);
      }
    }
    const unsigned result = download(state);
    return result + results[(lanes - 1) * count];
  });
}
