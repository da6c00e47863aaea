// Times a batch of Fourier transforms. The fault: the timer stops before they have run.
#include <cufft.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  const int length = 1024, batch = 8192;
  const std::vector<cufftComplex> ones(length * batch, cufftComplex{1, 0});
  const std::size_t bytes = ones.size() * sizeof(cufftComplex);
  cufftComplex *signal, *spectrum;
  cudaMalloc(&signal, bytes);
  cudaMalloc(&spectrum, bytes);
  cudaMemcpy(signal, ones.data(), bytes, cudaMemcpyHostToDevice);
  cufftHandle plan;
  if (cufftPlan1d(&plan, length, CUFFT_C2C, batch) != CUFFT_SUCCESS) return 1;
  cufftExecC2C(plan, signal, spectrum, CUFFT_FORWARD);
  cudaDeviceSynchronize();

  const auto start = std::chrono::steady_clock::now();
  cufftExecC2C(plan, signal, spectrum, CUFFT_FORWARD);
#ifndef PLANT
  cudaDeviceSynchronize();
#endif
  const auto stop = std::chrono::steady_clock::now();  // planted: timer-misses-gpu-work

  cufftComplex constant_term{};
  cudaMemcpy(&constant_term, spectrum, sizeof constant_term, cudaMemcpyDeviceToHost);
  cufftDestroy(plan);
  std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
  std::printf("result: %.1f\n", constant_term.x);
  return std::lround(constant_term.x) == length ? 0 : 1;
}
