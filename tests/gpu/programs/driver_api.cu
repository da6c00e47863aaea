// Times a kernel through the driver API alone, on two contexts of one GPU.
#include <cuda.h>

#include <chrono>
#include <cstdio>

#include "spin_ptx.hpp"

CUfunction load_in(CUcontext context) {
  CUmodule module;
  CUfunction spin;
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, kSpin);
  cuModuleGetFunction(&spin, module, "spin");
  return spin;
}

int main() {
  CUcontext first, second;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&first, 0);
#if CUDA_VERSION >= 13000
  cuCtxCreate(&second, nullptr, 0, 0);
#else
  cuCtxCreate(&second, 0, 0);
#endif
  CUfunction in_second = load_in(second), in_first = load_in(first);
  unsigned long long cycles = 10000000;
  void* arguments[] = {&cycles};

  cuLaunchKernel(in_first, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cuCtxSynchronize();  // expect: redundant-sync
  cuLaunchKernel(in_first, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cuCtxSynchronize();

  // The wait is for the wrong context.
  const auto start = std::chrono::steady_clock::now();
  cuCtxSetCurrent(second);
  cuLaunchKernel(in_second, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cuCtxSetCurrent(first);
  cuCtxSynchronize();
  const auto stop = std::chrono::steady_clock::now();  // expect: timer-misses-gpu-work

  cuCtxSetCurrent(second);
  std::printf("time: %ld ns\n", (stop - start).count());
  return cuCtxSynchronize();
}
