// The driver API's boilerplate, for programs that link to the driver.
#pragma once

#include <cuda.h>

#include <ctime>

#include "scenario.hpp"

inline void check(CUresult result) { require(result == CUDA_SUCCESS, "a CUDA call"); }

inline void use_device(CUdevice device = 0) {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
}

inline CUfunction kernel(const char* name) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, nullptr, name));
  return function;
}

inline CUfunction start_with(const char* kernel_name) {
  use_device();
  return kernel(kernel_name);
}

// Enough threads to fill the stand-in's devices.
inline void launch(CUfunction function, CUstream stream = nullptr) {
  check(cuLaunchKernel(function, 64, 2, 1, 256, 1, 1, 0, stream, nullptr, nullptr));
}

// Two reads are a timer only if the program subtracts them.
inline long take_difference(const timespec& start, const timespec& stop) { return stop.tv_nsec - start.tv_nsec; }

inline void run_kernel(const char* name) {
  launch(start_with(name));
  check(cuCtxSynchronize());
}
