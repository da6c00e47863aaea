// Polls two busy streams for a second or two, and then has a timer that misses its kernel.
#include <unistd.h>

#include <chrono>
#include <cstdio>

__global__ void work(float* result) {
  float x = 0;
  for (int i = 0; i < 1000000; ++i) x = x * 0.999f + 1;
  *result = x;
}

int main() {
  float* result;
  cudaMalloc(&result, sizeof(float));
  work<<<1, 1>>>(result);
  cudaStream_t a, b;
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  for (cudaStream_t stream : {a, b})
    cudaLaunchHostFunc(
        stream, [](void*) { sleep(1); }, nullptr);
  while ((cudaStreamQuery(a) != cudaSuccess) | (cudaStreamQuery(b) != cudaSuccess)) {
  }
  const auto start = std::chrono::steady_clock::now();
  work<<<1, 1>>>(result);
  const auto stop = std::chrono::steady_clock::now();
  std::printf("%ld ns\n", static_cast<long>((stop - start).count()));
  cudaDeviceSynchronize();
}
