// What programs/shapes.cpp needs beside the stand-in driver. Each gives way to a definition of the driver's own.
#include <cuda.h>

[[gnu::weak]] CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) {
  return CUDA_SUCCESS;
}
[[gnu::weak]] CUresult cuStreamDestroy(CUstream /*stream*/) { return CUDA_SUCCESS; }
[[gnu::weak]] CUresult cuStreamQuery(CUstream /*stream*/) { return CUDA_ERROR_NOT_READY; }
[[gnu::weak]] CUresult cuMemFree(CUdeviceptr /*address*/) { return CUDA_SUCCESS; }
