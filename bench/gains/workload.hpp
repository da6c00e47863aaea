// What the programs share: work of a chosen length, a warm-up, and the way that they are timed.
// Each one's timed region ends with download(), whose blocking copy makes the timer right.
#pragma once

#include <cstdio>

#include "../turns.hpp"

constexpr int kThreads = 32;

// Takes about that long on a GPU at 1.75 GHz.
__global__ void advance(unsigned* state, unsigned input, int microseconds) {
  const long long start = clock64();
  while (clock64() - start < microseconds * 1750LL) {
  }
  state[threadIdx.x] = state[threadIdx.x] * 3 + input;
}

// Takes about that long on a processor at 3 GHz, and reads no clock.
__attribute__((noinline)) inline unsigned host_work(unsigned value, int microseconds) {
  for (int i = 0; i < microseconds * 600; ++i) value = (value ^ (value >> 15)) * 2654435761U + 1;
  return value;
}

inline unsigned* zeros(std::size_t count) {
  unsigned* array;
  cudaMalloc(&array, count * sizeof(unsigned));
  cudaMemset(array, 0, count * sizeof(unsigned));
  return array;
}

inline unsigned download(const unsigned* from) {
  unsigned value = 0;
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

// Takes the GPU back from the process before, and waits for all work so far.
inline void warm_up(unsigned* state, cudaStream_t stream) {
  for (int i = 0; i < 10; ++i) advance<<<1, kThreads, 0, stream>>>(state, 1, 200);
  download(state);
}

// A graph of what `submit` puts in the stream, ready to launch.
template <class Submit>
cudaGraphExec_t graph_of(cudaStream_t stream, Submit submit) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  submit();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaGraphUpload(ready, stream);
  return ready;
}

// Times `region` in each turn, and prints a digest of what it returned. Gives the program's exit status.
template <class Region>
int time_in_turns(unsigned* state, cudaStream_t stream, Region region) {
  unsigned digest = 0;
  warm_up(state, stream);
  take_turns(
      1, [&](int) { digest = digest * 31 + region(); }, [&] { warm_up(state, stream); });
  std::printf("result: %u\n", digest);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
