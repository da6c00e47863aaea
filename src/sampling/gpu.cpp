#include "sampling/gpu.hpp"

#include "measure/host_memory.hpp"

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the assembler makes it
extern "C" __attribute__((visibility("hidden"))) const unsigned char kerntime_fat_binary[];
asm(".pushsection .rodata\n.balign 16\nkerntime_fat_binary:\n.incbin \"" KERNTIME_FAT_BINARY "\"\n.popsection");

namespace kerntime::sampling {
namespace {

// The driver gives a buffer of this size pages of its own, so a kernel that overruns its array does not land in ours.
constexpr std::size_t kPage = 2 << 20;

CUmodule load_own_kernels() {
  CUmodule module = nullptr;
  const CUresult result = KERNTIME_ENTRY(cuModuleLoadData)(&module, kerntime_fat_binary);
  int driver = 0;
  if (result != CUDA_SUCCESS && CU_SUCCEEDS(cuDriverGetVersion, &driver) && driver / 1000 < CUDA_VERSION / 1000) {
    const std::string theirs = "CUDA " + std::to_string(driver / 1000);
    throw Error("this driver is for " + theirs + ", and cannot load kernels that kerntime built with CUDA " +
                std::to_string(CUDA_VERSION / 1000) + ". Update it, or build kerntime with " + theirs);
  }
  check("cuModuleLoadData", result);
  return module;
}

}  // namespace

CUdeviceptr Buffer::reserve(std::size_t bytes, const char* purpose) {
  if (bytes <= bytes_) return address_;
  release();
  bytes = (bytes + kPage - 1) / kPage * kPage;
  if (side_ == Side::host && bytes > kPage) {
    if (const std::uint64_t limit = measure::pinning_limit(); bytes > limit) {
      throw OutOfMemory("too little memory: it would take " + in_megabytes(bytes) + " of pinned host memory to " +
                        purpose + ", and kerntime pins at most " + in_megabytes(limit) + " here");
    }
  }
  const CUresult result = side_ == Side::device ? KERNTIME_ENTRY(cuMemAlloc)(&address_, bytes)
                                                : KERNTIME_ENTRY(cuMemHostAlloc)(reinterpret_cast<void**>(&address_),
                                                                                 bytes, CU_MEMHOSTALLOC_DEVICEMAP);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw OutOfMemory(std::string("too little memory: the ") + (side_ == Side::device ? "GPU" : "host") +
                      " does not have " + in_megabytes(bytes) + " free to " + purpose);
  }
  check("an allocation", result);
  bytes_ = bytes;
  return address_;
}

void Buffer::release() noexcept {
  if (bytes_ == 0) return;
  bytes_ = 0;
  try {
    side_ == Side::device ? CU(cuMemFree, address_) : CU(cuMemFreeHost, reinterpret_cast<void*>(address_));
  } catch (const Error&) {  // the context has ended, and the memory with it
  }
}

Gpu::Gpu() {
  CUmodule module = load_own_kernels();
  for (std::size_t i = 0; i < kernels_.size(); ++i) CU(cuModuleGetFunction, &kernels_[i], module, kKernelNames[i]);
}

std::uint32_t device_attribute(CUdevice_attribute which) {
  CUdevice device = 0;
  CU(cuCtxGetDevice, &device);
  int value = 0;
  CU(cuDeviceGetAttribute, &value, which, device);
  return static_cast<std::uint32_t>(value);
}

measure::Card current_card() {
  const double transfers = 2 * 1000.0 * device_attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  return {.bytes_per_second = transfers * device_attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8,
          .cache_bytes = 1.0 * device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .megahertz = device_attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000.0,
          .capability = 10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .multiprocessors = device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
}

unsigned long long current_context_id() {
  unsigned long long id = 0;
  CU(cuCtxGetId, nullptr, &id);
  return id;
}

}  // namespace kerntime::sampling
