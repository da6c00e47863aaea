#include "sampling/cuda.hpp"

#include <dlfcn.h>

#include "base/cuda_errors.hpp"

namespace kerntime::sampling {

CudaError::CudaError(const char* call, CUresult code)
    : Error(std::string(call) + " failed: " + describe_cuda_error(code)), result(code) {}

void* driver_entry(const char* symbol) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (driver == nullptr) throw Error("timing needs a GPU, but no NVIDIA driver (libcuda.so.1) could be loaded");
  void* entry = dlsym(driver, symbol);
  if (entry == nullptr) throw Error(std::string("the NVIDIA driver is too old: it has no ") + symbol);
  return entry;
}

std::string in_megabytes(std::size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

}  // namespace kerntime::sampling
