// flags: -lcublas
// FP32 products that TF32 would speed up.
#include <cublas_v2.h>

#include <cstdio>
#include <vector>

int main() {
  constexpr int kSide = 4096;
  std::vector<float> host(kSide * kSide);
  for (size_t i = 0; i < host.size(); ++i) host[i] = static_cast<float>(i * 2654435761U % 1000) / 997;
  float *a, *c, one = 1, zero = 0;
  cudaMalloc(&a, host.size() * 4), cudaMalloc(&c, host.size() * 4);
  cublasHandle_t library;
  cublasCreate(&library);
  cudaMemcpy(a, host.data(), host.size() * 4, cudaMemcpyHostToDevice);
  for (int round = 0; round < 100; ++round)
    cublasSgemm(library, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, a, kSide, a, kSide, &zero, c, kSide);
  cudaMemcpy(host.data(), c, 4096, cudaMemcpyDeviceToHost);
  std::printf("result %.4f\n", host[7]);
}
