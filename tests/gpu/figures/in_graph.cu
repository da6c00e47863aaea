// Three kernels that only ever run inside a graph, one of them in a poor shape.
#include <cstdio>
constexpr int N = 1 << 21;
__global__ void scale(float* x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) x[i] *= 1.0001f;
}
__global__ void shift(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}
int main() {
  float* x;
  cudaMalloc(&x, 4 * N), cudaMemset(x, 0, 4 * N);
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaGraph_t g;
  cudaGraphExec_t run;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  scale<<<16, 64, 0, s>>>(x, N);
  shift<<<N / 256, 256, 0, s>>>(x, N);
  shift<<<N / 256, 256, 0, s>>>(x, 1000);
  cudaStreamEndCapture(s, &g), cudaGraphInstantiate(&run, g);
  for (int i = 0; i < 50; ++i) cudaGraphLaunch(run, s);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
