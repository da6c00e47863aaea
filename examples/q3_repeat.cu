// Question 3: to repeat a vector add 1000 times, do I launch it in a loop between two events?
#include <cstdio>
#include <vector>

__global__ void add(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

int main() {
  const int n = 50000, repeats = 1000, blocks = (n + 255) / 256;
  std::vector<float> host(n, 1.5f);
  float *a, *b, *c;
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc(&b, n * sizeof(float));
  cudaMalloc(&c, n * sizeof(float));
  cudaMemcpy(a, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(b, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  add<<<blocks, 256>>>(a, b, c, n);  // warm-up

  cudaEventRecord(start);
  for (int k = 0; k < repeats; ++k) {
    add<<<blocks, 256>>>(a, b, c, n);
  }
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);

  float ms;
  cudaEventElapsedTime(&ms, start, stop);
  cudaMemcpy(host.data(), c, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%d adds: %.3f ms, c[0] = %.1f\n", repeats, ms, host[0]);
  return 0;
}
