// The stand-in driver's allocations. Device memory is only addresses; host memory is real.
#include <cuda.h>
#include <sys/mman.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

namespace {

constexpr CUdeviceptr kDeviceMemory = 1ULL << 60U;  // above every host address

struct HostRange {
  CUdeviceptr start;
  std::size_t bytes;
  bool managed;
};

std::mutex lock;
std::map<CUdeviceptr, HostRange, std::greater<>> ranges;  // by start, the highest first

CUresult add_range(const HostRange& range) {
  const std::lock_guard guard(lock);
  ranges.emplace(range.start, range);
  return CUDA_SUCCESS;
}

CUresult remove_range(CUdeviceptr start) {
  const std::lock_guard guard(lock);
  return ranges.erase(start) != 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// As in the real driver, small allocations share a page.
CUresult allocate_on_host(CUdeviceptr* address, std::size_t bytes, bool managed) {
  constexpr std::size_t kArena = 16 << 20;
  constexpr std::size_t kAlignment = 512;
  static void* const arena = mmap(nullptr, kArena, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static std::atomic<std::size_t> used;
  const std::size_t offset = used.fetch_add((bytes + kAlignment - 1) / kAlignment * kAlignment);
  if (arena == MAP_FAILED || offset + bytes > kArena) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(arena) + offset;
  return add_range({*address, bytes, managed});
}

unsigned attribute_of(CUdeviceptr address, CUpointer_attribute attribute) {
  const bool asks_type = attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  if (address >= kDeviceMemory) return asks_type ? CU_MEMORYTYPE_DEVICE : 0;
  const std::lock_guard guard(lock);
  const auto below = ranges.lower_bound(address);
  if (below == ranges.end() || address - below->first >= below->second.bytes) return 0;
  const bool managed = below->second.managed;
  if (asks_type) return managed ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  return attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED && managed ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h names them in another style

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  static std::atomic<CUdeviceptr> next = kDeviceMemory;
  *address = next.fetch_add(bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate_on_host(address, bytes, true);
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  CUdeviceptr start = 0;
  const CUresult result = allocate_on_host(&start, bytes, false);
  *address = reinterpret_cast<void*>(start);
  return result;
}

CUresult cuMemHostRegister(void* address, std::size_t bytes, unsigned /*flags*/) {
  return add_range({reinterpret_cast<CUdeviceptr>(address), bytes, false});
}

CUresult cuMemHostUnregister(void* address) { return remove_range(reinterpret_cast<CUdeviceptr>(address)); }

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  for (unsigned i = 0; i < count; ++i) *static_cast<unsigned*>(values[i]) = attribute_of(address, attributes[i]);
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
