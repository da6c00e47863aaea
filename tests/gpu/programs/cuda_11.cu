// Built by the host's compiler against CUDA 11's runtime. With no nvcc of that age, its kernel is PTX.
#include <cuda.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>

#include "spin_ptx.hpp"

void* entry_point(const char* name) {
  void* found = nullptr;
  cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
  return found;
}
#define DRIVER(name) reinterpret_cast<decltype(&name)>(entry_point(#name))

int main() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  std::printf("runtime: %d\n", version);
  if (cudaFree(nullptr) != cudaSuccess) return 1;

  CUmodule module;
  CUfunction spin;
  DRIVER(cuModuleLoadData)(&module, kSpin);
  DRIVER(cuModuleGetFunction)(&spin, module, "spin");
  const auto launch = DRIVER(cuLaunchKernel);
  unsigned long long cycles = 10000000;
  void* arguments[] = {&cycles};

  launch(spin, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cudaDeviceSynchronize();  // expect: redundant-sync
  launch(spin, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cudaDeviceSynchronize();

  const auto start = std::chrono::steady_clock::now();
  launch(spin, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  const auto stop = std::chrono::steady_clock::now();  // expect: timer-misses-gpu-work

  std::printf("time: %ld ns\n", (stop - start).count());
  return cudaDeviceSynchronize();
}
