#include "replay/program_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace kerntime::replay {
namespace {

constexpr std::size_t kLargestFlag = 64;
constexpr std::size_t kMarginBytes = 512;

// What the driver knows of an address. All zeros if it is none of its own.
struct Pointer {
  unsigned type = 0, managed = 0, access = 0;
  int device = 0;
  CUdeviceptr on_device = 0, range = 0, mapping = 0;
  std::size_t range_bytes = 0, mapping_bytes = 0;

  explicit Pointer(CUdeviceptr address) {
    std::array names = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                        CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
    std::array<void*, names.size()> values = {&type,  &managed, &access,      &device,       &on_device,
                                              &range, &mapping, &range_bytes, &mapping_bytes};
    if (!CU_SUCCEEDS(cuPointerGetAttributes, names.size(), names.data(), values.data(), address)) type = 0;
  }

  [[nodiscard]] bool is_writable() const { return type != 0 && access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE; }
  [[nodiscard]] bool host_sees() const { return type == CU_MEMORYTYPE_HOST || managed != 0; }
  [[nodiscard]] bool is_mapped() const { return type == CU_MEMORYTYPE_HOST && managed == 0; }
};

CUdeviceptr page_of(CUdeviceptr address) { return address - address % getpagesize(); }

bool is_in_address_space(CUdeviceptr address) {
  return msync(reinterpret_cast<void*>(page_of(address)), 1, MS_ASYNC) == 0;
}

using Regions = std::map<CUdeviceptr, Region>;

Region* region_at(Regions& regions, CUdeviceptr address) {
  const auto after = regions.upper_bound(address);
  if (after == regions.begin()) return nullptr;
  Region& region = std::prev(after)->second;
  return address - region.address < region.bytes ? &region : nullptr;
}

class Collector {
 public:
  explicit Collector(const ProgramMemory::Reach& reach) : reach_(reach) { CU(cuCtxGetDevice, &device_); }

  void add(CUdeviceptr address, std::size_t bytes, bool may_have_margin = true) {
    const Pointer pointer(address);
    if (!pointer.is_writable() || !Pointer(address + bytes - 1).is_writable()) return;  // gone, or out of reach
    if (pointer.type == CU_MEMORYTYPE_HOST) address = pointer.on_device;
    if (address == 0 || region_at(regions_, address) != nullptr) return;
    if (pointer.managed != 0) managed_bytes_ += bytes;
    const std::size_t own_bytes = bytes;
    if (reach_.with_margins && may_have_margin) {
      // Of managed memory, only the last page is sure to be there.
      const std::size_t mapped = (pointer.managed != 0 ? page_of(address + bytes - 1) + getpagesize()
                                                       : pointer.mapping + pointer.mapping_bytes) -
                                 address;
      if (pointer.mapping != 0) bytes = std::max(bytes, std::min(bytes + kMarginBytes, mapped));
      margins_[address] = own_bytes;
    }
    regions_[address] = {address, bytes, pointer.host_sees() ? !reach_.alone : pointer.device != device_};
  }

  std::vector<Region> finish(const Launch& launch) {
    for (const ArgumentWord& word : launch.words()) add_unknown(word);
    for (const auto& [address, own_bytes] : margins_) {
      Region& region = regions_[address];
      const auto next = regions_.upper_bound(address);
      if (next != regions_.end()) region.bytes = std::min<std::size_t>(region.bytes, next->first - address);
      region.margin = region.bytes - std::min(region.bytes, own_bytes);
    }
    for (const ArgumentWord& word : launch.words()) cut_at(word);

    std::size_t free = 0;
    std::size_t all = 0;
    if (managed_bytes_ != 0) CU(cuMemGetInfo, &free, &all);
    if (managed_bytes_ > free) throw Declined("saving the program's managed memory could overfill the GPU");
    std::vector<Region> found(regions_.size());
    std::ranges::transform(regions_, found.begin(), &Regions::value_type::second);
    return found;
  }

 private:
  // Memory that a graph allocated has had no call of its own. Nor has plain host memory, which some GPUs can reach.
  void add_unknown(const ArgumentWord& word) {
    if (word.value == 0 || region_at(regions_, word.value) != nullptr) return;
    if (const Pointer pointer(word.value); pointer.type != 0) return add(pointer.range, pointer.range_bytes, false);
    const bool may_write = word.type.empty() || (word.type.ends_with('*') && !word.type.ends_with(" const*"));
    if (may_write && sampling::device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0 &&
        is_in_address_space(word.value)) {
      throw Declined("it is given ordinary host memory, whose extent is unknown");
    }
  }

  void cut_at(const ArgumentWord& word) {
    Region* region = region_at(regions_, word.value);
    if (region == nullptr) return;
    // A flag that another thread may set is taken to be only read. The replay is given up if it changes.
    if (region->foreign && region->bytes <= kLargestFlag && !reach_.with_margins && is_mapped_memory(word.value))
      return;
    if (region->foreign) throw Declined("it is given memory that another thread or another GPU may be using");
    if (const std::size_t before = word.value - region->address; before != 0) {
      const std::size_t rest = std::exchange(region->bytes, before) - before;
      const std::size_t margin = std::min(rest, region->margin);
      region->margin -= margin;
      region = &(regions_[word.value] = {.address = word.value, .bytes = rest, .margin = margin});
    }
    region->argument = true;
    region->writable_argument |= !word.type.ends_with(" const*");
    region->element = measure::element_of(word.type);
  }

  const ProgramMemory::Reach& reach_;
  CUdevice device_ = 0;
  Regions regions_;
  std::map<CUdeviceptr, std::size_t> margins_;  // the regions that have one, and their size without it
  std::size_t managed_bytes_ = 0;
};

}  // namespace

void ProgramMemory::after(const probe::Call& call) {
  if (call.result != CUDA_SUCCESS || (call.flags & wire::flag::kCaptured) != 0) return;
  if (call.op == wire::Op::allocate && !call.special_memory) {
    allocations_[call.operands.handle] = {call.operands.bytes, std::string_view(call.name) == "cuMemHostRegister"};
  }
  if (call.op == wire::Op::free) allocations_.erase(call.operands.handle);
  if (std::string_view(call.name) == "cuSurfObjectCreate") ++surfaces_;
  if (std::string_view(call.name) == "cuSurfObjectDestroy") --surfaces_;
}

std::vector<Region> ProgramMemory::regions_for(const Launch& launch, const Reach& reach) const {
  if (surfaces_ > 0) throw Declined("it may write to a surface, which cannot be restored");
  Collector collector(reach);
  for (const auto& [address, allocation] : allocations_) {
    if (allocation.bytes != 0) collector.add(address, allocation.bytes, !allocation.registered);
  }
  for (const auto& [module, name] : reach.variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (CU_SUCCEEDS(cuModuleGetGlobal, &address, &bytes, module, name.c_str())) collector.add(address, bytes);
  }
  return collector.finish(launch);
}

bool is_device_memory(CUdeviceptr address) {
  const Pointer pointer(address);
  return pointer.type == CU_MEMORYTYPE_DEVICE && pointer.managed == 0;
}

bool is_mapped_memory(CUdeviceptr address) { return Pointer(address).is_mapped(); }

bool uses_mapped_memory(const Launch& launch) {
  return std::ranges::any_of(launch.words(), is_mapped_memory, &ArgumentWord::value);
}

}  // namespace kerntime::replay
