#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace kerntime::probe {

// A cache from non-zero keys to plain values that never allocates: when it fills, it forgets everything.
// All zero bytes are a valid empty map.
template <class Value, std::size_t kSlots>
class FixedMap {
  static_assert(std::has_single_bit(kSlots));

 public:
  Value* find(std::uint64_t key) {
    const std::size_t slot = slot_of(key);
    return slots_[slot].key == 0 ? nullptr : &slots_[slot].value;
  }

  // The key must be absent.
  Value& insert(std::uint64_t key) {
    if (size_ >= kSlots / 2) clear();
    const std::size_t slot = slot_of(key);
    ++size_;
    slots_[slot] = {key, Value{}};
    return slots_[slot].value;
  }

  __attribute__((cold, noinline)) void clear() {
    if (size_ == 0) return;
    for (Slot& slot : slots_) {
      if (slot.key != 0) slot.key = 0;  // reading an untouched page costs no memory
    }
    size_ = 0;
  }

 private:
  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = (key * 0x9E3779B97F4A7C15ULL) >> (64 - std::countr_zero(kSlots));
    while (slots_[slot].key != 0 && slots_[slot].key != key) slot = (slot + 1) % kSlots;
    return slot;
  }

  struct Slot {
    std::uint64_t key;
    Value value;
  };

  std::size_t size_;
  std::array<Slot, kSlots> slots_;
};

}  // namespace kerntime::probe
