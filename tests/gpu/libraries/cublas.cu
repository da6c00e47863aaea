// Times a matrix product. The fault: the warm-up is still running when the timer starts.
#include <cublas_v2.h>

#include <chrono>
#include <cstdio>
#include <vector>

int main() {
  const int n = 4096;
  const std::vector<float> twos(n * n, 2);
  const std::size_t bytes = twos.size() * sizeof(float);
  float *input, *product;
  cudaMalloc(&input, bytes);
  cudaMalloc(&product, bytes);
  cudaMemcpy(input, twos.data(), bytes, cudaMemcpyHostToDevice);
  cublasHandle_t handle;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) return 1;
  const float one = 1, zero = 0;
  const auto square = [&] {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, input, n, input, n, &zero, product, n);
  };
  for (int i = 0; i < 3; ++i) square();
#ifndef PLANT
  cudaDeviceSynchronize();
#endif

  const auto start = std::chrono::steady_clock::now();  // planted: timer-includes-earlier-work
  square();
  cudaDeviceSynchronize();
  const auto stop = std::chrono::steady_clock::now();

  float corner = 0;
  cudaMemcpy(&corner, product, sizeof corner, cudaMemcpyDeviceToHost);
  cublasDestroy(handle);
  std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
  std::printf("result: %.1f\n", corner);
  return corner == 4 * n ? 0 : 1;
}
