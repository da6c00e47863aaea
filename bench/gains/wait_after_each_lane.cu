// redundant-sync: two lanes each upload a table, launch and wait, so neither overlaps the other.
#include <vector>

#include "workload.hpp"

int main() {
  const int lanes = 2, count = 1024;
  unsigned* state = zeros(lanes * kThreads);
  unsigned* table = zeros(lanes * count);
  const std::vector<unsigned> values(count, 7);
  cudaStream_t streams[lanes];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (cudaStream_t stream : streams) warm_up(state, stream);
  cudaMemcpy(table, values.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice);

  const auto start = Clock::now();
  for (int step = 0; step < 200; ++step) {
    for (int lane = 0; lane < lanes; ++lane) {
      cudaMemcpyAsync(table + lane * count, values.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice,
                      streams[lane]);
      advance<<<1, kThreads, 0, streams[lane]>>>(state + lane * kThreads, step, 120);
#ifndef FIXED
      cudaStreamSynchronize(streams[lane]);
#endif
    }
  }
  const unsigned result = download(state);
  const auto stop = Clock::now();
  return report(stop - start, result);
}
