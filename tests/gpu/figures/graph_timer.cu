// An event timer round a graph of 1000 small kernels. Run it with and without kerntime.
#include <algorithm>
#include <cstdio>

__global__ void tiny(float* v) { *v += 1; }

int main() {
  float *v, ms[9];
  cudaMalloc(&v, 4);
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaGraph_t graph;
  cudaGraphExec_t chain;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 1000; ++i) tiny<<<1, 1, 0, s>>>(v);
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&chain, graph);
  cudaGraphLaunch(chain, s);
  for (float& each : ms) {
    cudaEventRecord(start, s);
    cudaGraphLaunch(chain, s);
    cudaEventRecord(stop, s);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&each, start, stop);
  }
  std::sort(ms, ms + 9);
  printf("time: %.1f us for a graph of 1000 kernels\n", ms[4] * 1000);
}
