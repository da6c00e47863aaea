// Times a Cholesky factorisation. The fault: no warm-up, so the timer includes loading the library's kernels.
#include <cusolverDn.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  const int n = 256;
  std::vector<double> diagonal(n * n);
  for (int i = 0; i < n; ++i) diagonal[i * n + i] = 16;
  const std::size_t bytes = diagonal.size() * sizeof(double);
  double *matrix, *scratch;
  int* info;
  cudaMalloc(&matrix, bytes);
  cudaMalloc(&info, sizeof(int));
  cudaMemcpy(matrix, diagonal.data(), bytes, cudaMemcpyHostToDevice);
  cusolverDnHandle_t handle;
  if (cusolverDnCreate(&handle) != CUSOLVER_STATUS_SUCCESS) return 1;
  int scratch_count = 0;
  cusolverDnDpotrf_bufferSize(handle, CUBLAS_FILL_MODE_LOWER, n, matrix, n, &scratch_count);
  cudaMalloc(&scratch, (scratch_count + 1) * sizeof(double));
#ifndef PLANT
  cusolverDnDpotrf(handle, CUBLAS_FILL_MODE_LOWER, n, matrix, n, scratch, scratch_count, info);
  cudaMemcpy(matrix, diagonal.data(), bytes, cudaMemcpyHostToDevice);
#endif
  cudaDeviceSynchronize();

  const auto start = std::chrono::steady_clock::now();  // planted: timer-includes-startup
  cusolverDnDpotrf(handle, CUBLAS_FILL_MODE_LOWER, n, matrix, n, scratch, scratch_count, info);
  cudaDeviceSynchronize();
  const auto stop = std::chrono::steady_clock::now();

  double corner = 0;
  cudaMemcpy(&corner, matrix + n * n - 1, sizeof corner, cudaMemcpyDeviceToHost);
  cusolverDnDestroy(handle);
  std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
  std::printf("result: %.6f\n", corner);
  return std::abs(corner - 4) < 1e-9 ? 0 : 1;
}
