// A graph of 8 equal kernels, each 20 us of work, with and without programmatic dependent launch: early_start [pdl]
#include <cstdio>
__global__ void stage(float* x) {
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
  long a, b;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(a));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(b));
  while (b - a < 20'000);
  x[blockIdx.x] += 1;
}
int main(int argc, char**) {
  float* x;
  cudaMalloc(&x, 4096);
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{132, 128, 0, s, &early, argc > 1};
  cudaGraph_t g;
  cudaGraphExec_t run;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 8; ++i) cudaLaunchKernelEx(&config, stage, x);
  cudaStreamEndCapture(s, &g), cudaGraphInstantiate(&run, g);
  cudaEvent_t a, b;
  cudaEventCreate(&a), cudaEventCreate(&b);
  for (int i = 0; i < 51; ++i) {
    if (i == 1) cudaEventRecord(a, s);
    cudaGraphLaunch(run, s);
  }
  cudaEventRecord(b, s), cudaEventSynchronize(b);
  float ms;
  cudaEventElapsedTime(&ms, a, b);
  printf("%.1f us a graph, by events (%s)\n", ms * 20, cudaGetErrorName(cudaGetLastError()));
}
