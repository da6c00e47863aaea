// Call stacks for the price of one load a frame.
//
// Unwinding takes microseconds, but a program makes its CUDA calls from few stacks. So each new stack is unwound
// once, noting the address of every return address on it. It is recognised later by looking at those addresses again.
//
// Why that is sound: start from the same stack pointer. If the first return address is the same, the caller is at
// the same instruction, where its frame has the same size, so the next return address lies in the same slot; and so
// on outward. Only a frame of variable size (alloca) breaks the argument, and it then takes stale copies of every
// remaining return address, at the old places, to pass for an old stack. A function that both recurs and uses alloca
// can leave such copies, and may then be shown one level too deep or too shallow. Frames further in are always right.
//
// On aarch64 a function saves its return address itself, signed perhaps, but also at a fixed place in its frame.
#pragma once

#include <array>
#include <cstdint>

#include "probe/fixed_map.hpp"
#include "probe/processor.hpp"

namespace kerntime::probe {

struct UnwoundStack {
  static constexpr std::size_t kDeepest = 96;
  std::array<std::uintptr_t, kDeepest> addresses;
  std::array<ReturnSlot, kDeepest> slots;
  std::uint32_t depth;
};

// The stack from `innermost` outward. It ends at a signal handler's frame, or with the first frame in CPython.
UnwoundStack unwind(ReturnSlot innermost);

// From a signal handler: the stack of the instruction that was interrupted. It has no slots.
UnwoundStack unwind_interrupted();

// All zero bytes are a valid empty cache.
class StackCache {
 public:
  // The id that the current stack was remembered under, or 0.
  std::uint32_t find(ReturnSlot innermost);
  // While the stack is still there.
  void remember(const UnwoundStack& stack, std::uint32_t id);
  void clear();

 private:
  struct Node {
    ReturnSlot slot;
    std::uintptr_t address;          // as the slot holds it
    std::uint32_t callers, sibling;  // indices of nodes, or 0
    std::uint32_t id;                // set where a stack ends
  };

  FixedMap<std::uint32_t, 4096> roots_;  // keyed by the innermost slot
  std::uint32_t used_;
  std::array<Node, 1 << 17> nodes_;
};

}  // namespace kerntime::probe
