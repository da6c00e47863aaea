// The driver, found at run time, with failures as exceptions.
#pragma once

#include <cuda.h>

#include <string>

#include "base/error.hpp"

#if CUDA_VERSION < 12040  // the driver may be newer than the toolkit
extern "C" {
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes);
CUresult cuFuncGetName(const char** name, CUfunction function);
CUresult cuFuncLoad(CUfunction function);
CUresult cuKernelGetName(const char** name, CUkernel kernel);
}
#endif
#if CUDA_VERSION < 12050
extern "C" {
CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
CUresult cuCtxWaitEvent(CUcontext context, CUevent event);
}
#endif

namespace kerntime::sampling {

class CudaError : public Error {
 public:
  CudaError(const char* call, CUresult code);
  CUresult result;
};

// Too little on the GPU, or on the host.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

// Throws an Error if there is no driver, or it is too old to have the symbol.
void* driver_entry(const char* symbol);

inline void check(const char* call, CUresult result) {
  if (result != CUDA_SUCCESS) throw CudaError(call, result);
}

std::string in_megabytes(std::size_t bytes);

}  // namespace kerntime::sampling

// cuda.h turns a name into that of its newest form, so the symbol and the signature always agree.
#define KERNTIME_QUOTE(name) #name
#define KERNTIME_ENTRY(name)                                                                           \
  ([] {                                                                                                \
    static auto* const entry =                                                                         \
        reinterpret_cast<decltype(&(name))>(::kerntime::sampling::driver_entry(KERNTIME_QUOTE(name))); \
    return entry;                                                                                      \
  }())

// Calls the driver. CU throws on a failure, and CU_SUCCEEDS says whether there was none.
#define CU(name, ...) ::kerntime::sampling::check(#name, KERNTIME_ENTRY(name)(__VA_ARGS__))
#define CU_SUCCEEDS(name, ...) (KERNTIME_ENTRY(name)(__VA_ARGS__) == CUDA_SUCCESS)
