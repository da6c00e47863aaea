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
    return keys_[slot] == 0 ? nullptr : &values_[slot];
  }

  // The key must be absent.
  Value& insert(std::uint64_t key) {
    if (size_ >= kSlots / 2) clear();
    const std::size_t slot = slot_of(key);
    ++size_;
    keys_[slot] = key;
    return values_[slot] = Value{};
  }

  void clear() {
    if (size_ != 0) keys_.fill(0);
    size_ = 0;
  }

 private:
  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = (key * 0x9E3779B97F4A7C15ULL) >> (64 - std::countr_zero(kSlots));
    while (keys_[slot] != 0 && keys_[slot] != key) slot = (slot + 1) % kSlots;
    return slot;
  }

  std::size_t size_;
  std::array<std::uint64_t, kSlots> keys_;
  std::array<Value, kSlots> values_;
};

}  // namespace kerntime::probe
