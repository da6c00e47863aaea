// Host memory that the GPU can reach, and work on it.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

#include "gpu.hpp"

inline const std::size_t kPage = getpagesize();
inline const std::size_t kBytes = 4 * kPage;
inline const std::size_t kCount = kBytes / sizeof(int);

inline int* pages(int access = PROT_READ | PROT_WRITE) {
  void* memory = mmap(nullptr, kBytes, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "mmap");
  return static_cast<int*>(memory);
}

inline int* pinned(std::size_t bytes = kBytes) {
  void* memory = nullptr;
  check(cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
  return static_cast<int*>(memory);
}

inline int* managed() {
  CUdeviceptr memory = 0;
  check(cuMemAllocManaged(&memory, kBytes, CU_MEM_ATTACH_GLOBAL));
  return reinterpret_cast<int*>(memory);
}

inline int* registered(int* memory = pages(), std::size_t bytes = kBytes, unsigned flags = 0) {
  check(cuMemHostRegister(memory, bytes, flags));
  return memory;
}

inline CUdeviceptr on_device() {
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, kBytes));
  return memory;
}

inline void start_download(int* to, std::size_t bytes = kBytes) {
  check(cuMemcpyDtoHAsync(to, on_device(), bytes, nullptr));
}

inline void start_upload(const int* from) { check(cuMemcpyHtoDAsync(on_device(), from, kBytes, nullptr)); }

inline void launch_on(int* data, const char* kernel_name = "_Z4fillPi") {
  void* parameter = &data;
  check(cuLaunchKernel(kernel(kernel_name), 64, 2, 1, 256, 1, 1, 0, nullptr, &parameter, nullptr));
}

// Gives the GPU more work and waits for it, so that the wait before this is not the program's last.
inline void finish() { run_kernel("finish"); }

// Leaves the memory with nothing pending on it, and under guard.
inline int* downloaded(int* data) {
  start_download(data);
  check(cuCtxSynchronize());
  return data;
}
