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

using Word = std::uint64_t;
struct StackWords {
  std::array<Word, 24> words;  // the most that an entry point takes is 10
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

__attribute__((used)) CUresult kerntime_opaque_call(Word a, Word b, Word c, Word d, Word e, Word f, double x, double y,
                                                    double z, double slot_address, StackWords rest) {
  using Function = CUresult (*)(Word, Word, Word, Word, Word, Word, double, double, double, StackWords);
  Slot& slot = *std::bit_cast<Slot*>(slot_address);
  void* target = slot.target.load(std::memory_order_relaxed);
  if (target == nullptr) {
    start_process();
    slot.target = target = linked_target(slot.symbol);
    if (target == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  }
  const auto invoke = [&] { return reinterpret_cast<Function>(target)(a, b, c, d, e, f, x, y, z, rest); };
  if (!observing()) return invoke();

  const Inside inside;
  Call call{.name = slot.name, .caller = KERNTIME_RETURN_SLOT()};
  describe_by_name(call);
  return observe(call, invoke);
}

#define OPAQUE(name, tail)                                                                              \
  __attribute__((used)) constinit Slot name##tail##_slot{nullptr, #name, #name #tail};                  \
  asm(".pushsection .text\n.globl " #name #tail "\n.type " #name #tail ", @function\n" #name #tail      \
      ":\nendbr64\nlea " #name #tail "_slot(%rip), %r11\njmp kerntime_opaque_entry\n.size " #name #tail \
      ", .-" #name #tail "\n.popsection");
#include "probe/opaque_symbols.def"
#undef OPAQUE

}  // extern "C"

static_assert(sizeof(LookedUp) == 128 && kStubs == 1024 && kStubBytes == 16, "as below");
asm(R"(
.pushsection .text
.globl kerntime_opaque_entry, kerntime_stubs
.hidden kerntime_opaque_entry, kerntime_stubs
kerntime_opaque_entry:
  movq %r11, %xmm3
  jmp kerntime_opaque_call
.balign 16
kerntime_stubs:
.set kerntime_stub, 0
.rept 1024
  endbr64
  lea kerntime_looked_up + 128 * kerntime_stub(%rip), %r11
  jmp kerntime_opaque_entry
  .balign 16
  .set kerntime_stub, kerntime_stub + 1
.endr
.popsection
)");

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
