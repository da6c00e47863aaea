// Pins the pageable memory of a site's copies, once. The program was written for copies that have finished with such
// memory when they return, so an asynchronous one is waited for.
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <utility>

#include "replay/remedies/remedy.hpp"
#include "sampling/cuda.hpp"

namespace kerntime::replay {
namespace {

// The C library can unmap a buffer and map another in its place, unseen, and copies would go on using the old pages.
// A lock on a page goes with its mapping, and msync tells whether there is one.
void* page_at(std::uint64_t address) { return reinterpret_cast<void*>(address - address % getpagesize()); }
bool is_locked(std::uint64_t address) { return msync(page_at(address), 1, MS_INVALIDATE) != 0 && errno == EBUSY; }
bool lock(std::uint64_t address) { return mlock(page_at(address), 1) == 0 && is_locked(address); }

class PinMemory : public Remedy {
 public:
  bool before(probe::Call& call, wire::Site* site) override {
    wire::Operands& copy = call.operands;
    const bool has_unknown_range = call.op == wire::Op::copy && (call.flags & wire::flag::kStrided) != 0;
    if (has_unknown_range || std::string_view(call.name) == "cuMemHostRegister") unpin(0, ~std::uint64_t{0});
    if (call.op != wire::Op::copy || has_unknown_range) return false;

    must_wait_ = false;
    for (const auto& [address, memory] : {std::pair(copy.handle, &copy.memory), {copy.other, &copy.other_memory}}) {
      if (*memory != wire::Memory::pageable && *memory != wire::Memory::pinned) continue;
      const std::uint64_t end = address + copy.bytes;
      const auto range = pinned_.upper_bound(address);
      const bool was_ours = range != pinned_.end() && range->second <= address;
      if (was_ours) *memory = wire::Memory::pageable;  // as the trial's other runs see it
      const bool is_there = was_ours && is_locked(range->second) && is_locked(range->first - 1);
      is_given_up_ |= was_ours && !is_there;
      if (is_there && end <= range->first) {
        must_wait_ = true;
        continue;
      }
      unpin(address, end);
      must_wait_ |= site != nullptr && *memory == wire::Memory::pageable && !is_given_up_ && pin(address, end);
    }
    if (must_wait_ && site != nullptr) ++site->applied;
    return false;
  }

  void after(const probe::Call& call, wire::Site* /*site*/) override {
    if (call.op == wire::Op::copy && std::exchange(must_wait_, false) && (call.flags & wire::flag::kAsync) != 0 &&
        (call.flags & wire::flag::kCaptured) == 0)
      KERNTIME_ENTRY(cuStreamSynchronize)(reinterpret_cast<CUstream>(call.stream));
  }

 private:
  bool pin(std::uint64_t start, std::uint64_t end) {
    if (!lock(start) || !lock(end - 1) ||
        !CU_SUCCEEDS(cuMemHostRegister, reinterpret_cast<void*>(start), end - start, 0))
      return false;
    pinned_[end] = start;
    return true;
  }

  // The driver refuses a copy that lies partly in pinned memory.
  void unpin(std::uint64_t start, std::uint64_t end) {
    for (auto range = pinned_.upper_bound(start); range != pinned_.end() && range->second < end;
         range = pinned_.erase(range))
      KERNTIME_ENTRY(cuMemHostUnregister)(reinterpret_cast<void*>(range->second));
  }

  std::map<std::uint64_t, std::uint64_t> pinned_;  // the start of each, by its end
  bool is_given_up_ = false;                       // the program does not keep its buffers
  static inline thread_local bool must_wait_ = false;
};

}  // namespace

std::unique_ptr<Remedy> pin_memory() { return std::make_unique<PinMemory>(); }

}  // namespace kerntime::replay
