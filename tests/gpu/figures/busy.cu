// busy: one kernel of fixed work (about 5 ms). busy SECONDS: launches it for that long, as a neighbour on the GPU.
#include <chrono>
#include <cstdio>
#include <cstdlib>
__global__ void work(float* p) {
  float x = threadIdx.x;
  for (int i = 0; i < 1000000; i++) x = x * 0.999f + 1;
  p[blockIdx.x * 256 + threadIdx.x] = x;
}
int main(int c, char** a) {
  float* d;
  cudaMalloc(&d, 1 << 20);
  auto end = std::chrono::steady_clock::now() + std::chrono::seconds(c > 1 ? atoi(a[1]) : 0);
  do {
    for (int i = 0; i < 5; i++) work<<<528, 256>>>(d);
    cudaDeviceSynchronize();
  } while (std::chrono::steady_clock::now() < end);
}
