// Work whose GPU time CUPTI's kernel records may misstate. Each is timed by events; compare with kerntime's figures.
// nvcc -rdc=true -g -O2 -arch=sm_90 unrecorded_work.cu
#include <algorithm>
#include <cstdio>
#include <cstring>

__device__ void spin(long long cycles) {
  long long t = clock64();
  while (clock64() - t < cycles) {
  }
}
__global__ void many_blocks(float* v) { v[(size_t)blockIdx.x * blockDim.x + threadIdx.x] += 1; }
__global__ void child() { spin(4000000); }
__global__ void parent() { child<<<1, 1>>>(); }
__global__ void body(cudaGraphConditionalHandle again, int* left) {
  spin(400000);
  cudaGraphSetConditional(again, --*left > 0);
}
__global__ void reset(int* left) { *left = 10; }
__global__ void far_kernel() { spin(4000000); }
__global__ void dispatcher(cudaGraphExec_t graph) { cudaGraphLaunch(graph, cudaStreamGraphFireAndForget); }
__global__ void chain_link() {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  spin(200000);
}
__global__ void tiny(float* v) { *v += 1; }

cudaStream_t s;
float* v;
int* left;
cudaGraphExec_t loop, dispatch, chain;

template <class Work>
cudaGraphExec_t captured(Work work, unsigned flags = 0) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  work();
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&exec, graph, flags);
  cudaGraphUpload(exec, s);
  return exec;
}

extern "C" void set_up() {
  cudaStreamCreate(&s);
  cudaMalloc(&v, 1 << 28);
  cudaMalloc(&left, 4);
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&params.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  params.conditional.type = cudaGraphCondTypeWhile;
  params.conditional.size = 1;
  cudaGraphNode_t node;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &params);
  cudaStreamBeginCaptureToGraph(s, params.conditional.phGraph_out[0], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
  body<<<1, 1, 0, s>>>(params.conditional.handle, left);
  cudaStreamEndCapture(s, nullptr);
  cudaGraphInstantiate(&loop, graph);
  cudaGraphExec_t far = captured([] { far_kernel<<<1, 1, 0, s>>>(); }, cudaGraphInstantiateFlagDeviceLaunch);
  dispatch = captured([&] { dispatcher<<<1, 1, 0, s>>>(far); });
  chain = captured([] {
    for (int i = 0; i < 1000; ++i) tiny<<<1, 1, 0, s>>>(v);
  });
}

const char* kNames[] = {"2M blocks of 32", "256K blocks of 256",    "16K blocks of 128",      "child kernel",
                        "while node",      "device-launched graph", "20 early-start kernels", "graph of 1000"};

extern "C" void run(int which) {
  if (which == 0) many_blocks<<<1 << 21, 32, 0, s>>>(v);
  if (which == 1) many_blocks<<<1 << 18, 256, 0, s>>>(v);
  if (which == 2) many_blocks<<<1 << 14, 128, 0, s>>>(v);
  if (which == 3) parent<<<1, 1, 0, s>>>();
  if (which == 4) reset<<<1, 1, 0, s>>>(left), cudaGraphLaunch(loop, s);
  if (which == 5) cudaGraphLaunch(dispatch, s);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{dim3(1), dim3(32), 0, s, &early, 1};
  for (int i = 0; which == 6 && i < 20; ++i) cudaLaunchKernelEx(&config, chain_link);
  if (which == 7) cudaGraphLaunch(chain, s);
}

int main() {
  set_up();
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (int which = 0; which < 8; ++which) {
    float ms[9];
    for (float& each : ms) {
      cudaEventRecord(start, s);
      run(which);
      cudaEventRecord(stop, s);
      cudaEventSynchronize(stop);
      cudaEventElapsedTime(&each, start, stop);
    }
    std::sort(ms, ms + 9);
    printf("time: %-24s %9.1f us %s\n", kNames[which], ms[4] * 1000, cudaGetErrorName(cudaGetLastError()));
  }
}
