// Each wrapper is a stub that puts the address of its Slot in a register that the driver never uses, and jumps to one
// function. That takes as its own parameters every register and stack word in which an entry point can have any.
#include "probe/opaque_calls.hpp"

#include <bit>

#include "probe/entry_points.hpp"
#include "probe/observe.hpp"
#include "wire/entry_classes.hpp"

namespace kerntime::probe {
namespace {

struct Slot {
  std::atomic<void*> target;
  const char* name;
  const char* symbol;  // if it is exported
};

struct LookedUp {
  Slot slot;
  std::array<char, 104> name;
};

wire::EntryClass class_by_name(std::string_view name) { return wire::class_of({name.begin() + 2, name.end()}); }

void describe_by_name(Call& call) {
  const wire::EntryClass found = class_by_name(call.name);
  call.op = found == wire::EntryClass::shares           ? wire::Op::share
            : found == wire::EntryClass::external_order ? wire::Op::external_order
                                                        : wire::Op::opaque;
  if (found == wire::EntryClass::opaque) call.flags |= wire::flag::kAsync;
}

constexpr std::size_t kStubs = 1024, kStubBytes = 16;
constinit SpinLock slots_lock;
constinit std::size_t slots_used = 0;

}  // namespace

extern "C" {

__attribute__((used)) constinit std::array<LookedUp, kStubs> kerntime_looked_up{};
extern __attribute__((visibility("hidden"))) std::array<std::array<char, kStubBytes>, kStubs> kerntime_stubs;

__attribute__((used)) CUresult kerntime_opaque_call(KERNTIME_ANY_PARAMETERS, double slot_address) {
  using Function = CUresult (*)(KERNTIME_ANY_PARAMETERS);
  Slot& slot = *std::bit_cast<Slot*>(slot_address);
  void* target = slot.target.load(std::memory_order_relaxed);
  if (target == nullptr) {
    start_process();
    slot.target = target = linked_target(slot.symbol);
    if (target == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  }
  const auto invoke = [&] { return reinterpret_cast<Function>(target)(KERNTIME_ANY_ARGUMENTS); };
  if (!observing()) return invoke();

  const Inside inside;
  Call call{.name = slot.name, .caller = KERNTIME_RETURN_SLOT()};
  describe_by_name(call);
  return observe(call, invoke);
}

#define OPAQUE(name, tail)                                                             \
  __attribute__((used)) constinit Slot name##tail##_slot{nullptr, #name, #name #tail}; \
  KERNTIME_EXPORT_OPAQUE(#name #tail, #name #tail "_slot");
#include "probe/opaque_symbols.def"
#undef OPAQUE

}  // extern "C"

static_assert(sizeof(LookedUp) == 128 && kStubs == 1024 && kStubBytes == 16, "as the stubs have it");
KERNTIME_OPAQUE_STUBS();

void* opaque_wrapper(std::string_view symbol, void* target) {
  const std::string_view name = wire::without_symbol_suffix(symbol);
  const std::lock_guard lock(slots_lock);
  const std::span used(kerntime_looked_up.data(), slots_used);
  const auto known = std::ranges::find_if(used, [&](const LookedUp& each) { return each.slot.target == target; });
  const auto index = static_cast<std::size_t>(known - used.begin());
  if (index == kStubs) {
    notice(wire::NoticeKind::unwrapped_entry, name);
    return target;
  }
  if (index == slots_used) {
    LookedUp& added = kerntime_looked_up[slots_used++];
    std::copy_n(name.begin(), std::min(name.size(), added.name.size() - 1), added.name.begin());
    added.slot.name = added.name.data();
    added.slot.target = target;
  }
  return &kerntime_stubs[index];
}

bool needs_opaque_wrapper(std::string_view symbol) {
  const std::string_view name = wire::without_symbol_suffix(symbol);
  return name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z' &&
         class_by_name(name) != wire::EntryClass::harmless;
}

}  // namespace kerntime::probe
