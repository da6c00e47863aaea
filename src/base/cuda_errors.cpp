#include "base/cuda_errors.hpp"

namespace kerntime {
namespace {

const char* words_for(std::int32_t result) {
  switch (result) {
    case 1: return "invalid value";
    case 2: return "out of memory";
    case 3: return "the driver is not initialised";
    case 9: return "invalid configuration";
    case 34: return "libcuda is the toolkit's stub, not a driver";
    case 46: return "the GPU is busy or unavailable";
    case 100: return "no GPU was found";
    case 101: return "no such GPU";
    case 201: return "invalid context";
    case 209: return "the program holds no code for this GPU";
    case 218: return "invalid PTX";
    case 222: return "the PTX is newer than the driver";
    case 400: return "invalid handle";
    case 600: return "not ready";
    case 700: return "a kernel used an illegal address";
    case 701: return "too many resources requested";
    case 702: return "a kernel timed out";
    case 710: return "a kernel's assertion failed";
    case 714: return "a kernel overflowed its stack";
    case 715: return "a kernel ran an illegal instruction";
    case 716: return "a kernel used a misaligned address";
    case 717: return "a kernel used the wrong address space";
    case 718: return "a kernel jumped to an invalid address";
    case 719: return "a kernel failed";
    case 720: return "too many blocks for a cooperative launch";
    case 803: return "the driver's parts are of different versions";
    case 900: return "not permitted during a stream capture";
    case 901: return "the stream capture was invalidated";
    case 912: return "invalid cluster size";
    default: return "see CUresult in cuda.h";
  }
}

}  // namespace

std::string describe_cuda_error(std::int32_t result) {
  return std::string(words_for(result)) + " (CUDA error " + std::to_string(result) + ")";
}

bool is_kernel_fault(std::int32_t result) {
  return result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719);
}

}  // namespace kerntime
