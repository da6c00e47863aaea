// Question 3, repaired: with the loop in the kernel, the events time the adds and not the launches.
#include <cstdio>
#include <vector>

// Without volatile, the compiler may see that the repeats change nothing, and keep only one.
__global__ void add(const volatile float* a, const volatile float* b, volatile float* c, int n, int repeats) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int k = 0; k < repeats; ++k) c[i] = a[i] + b[i];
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
  add<<<blocks, 256>>>(a, b, c, n, 1);  // warm-up

  cudaEventRecord(start);
  add<<<blocks, 256>>>(a, b, c, n, repeats);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);

  float ms;
  cudaEventElapsedTime(&ms, start, stop);
  cudaMemcpy(host.data(), c, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%d adds: %.3f ms, c[0] = %.1f\n", repeats, ms, host[0]);
  return 0;
}
