// Keeps what a site allocated when the program frees it, and gives it to the site again, as moving both out of the loop
// would.
#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "replay/remedies/remedy.hpp"
#include "sampling/cuda.hpp"

namespace kerntime::replay {
namespace {

class KeepFreedMemory : public Remedy {
 public:
  bool before(probe::Call& call, wire::Site* site) override {
    if (call.op == wire::Op::free && is_any_of(call.name, {"cuMemFree", "cuMemFreeHost"})) {
      const auto block = in_use_.extract(call.operands.handle);
      if (block.empty()) return false;
      kept_[block.mapped().site].emplace(block.mapped().bytes, block.key());
      return true;
    }
    if (site == nullptr || !is_plain_allocation(call)) return false;

    std::multimap<std::uint64_t, CUdeviceptr>& kept = kept_[site];
    const auto fitting = kept.lower_bound(call.operands.bytes);
    if (fitting == kept.end()) {
      if (!kept.empty())
        give_back(kept.extract(kept.begin()).mapped(), call.operands.memory);  // so that no more is held than was
      return false;
    }
    in_use_[fitting->second] = {fitting->first, site};
    std::memcpy(const_cast<void*>(call.handle_out), &fitting->second, sizeof(CUdeviceptr));
    kept.erase(fitting);
    ++site->applied;
    return true;
  }

  void after(const probe::Call& call, wire::Site* site) override {
    if (site == nullptr || call.result != CUDA_SUCCESS || !is_plain_allocation(call)) return;
    CUdeviceptr address = 0;
    std::memcpy(&address, call.handle_out, sizeof address);
    in_use_.try_emplace(address, Block{call.operands.bytes, site});
  }

 private:
  struct Block {
    std::uint64_t bytes;
    wire::Site* site;
  };

  static bool is_plain_allocation(const probe::Call& call) {
    return call.handle_out != nullptr && call.operands.bytes != 0 &&
           is_any_of(call.name, {"cuMemAlloc", "cuMemAllocManaged", "cuMemAllocHost", "cuMemHostAlloc"});
  }

  static void give_back(CUdeviceptr address, wire::Memory memory) {
    memory == wire::Memory::pinned ? CU(cuMemFreeHost, reinterpret_cast<void*>(address)) : CU(cuMemFree, address);
  }

  std::map<CUdeviceptr, Block> in_use_;
  std::map<wire::Site*, std::multimap<std::uint64_t, CUdeviceptr>> kept_;  // by size
};

}  // namespace

std::unique_ptr<Remedy> keep_freed_memory() { return std::make_unique<KeepFreedMemory>(); }

}  // namespace kerntime::replay
