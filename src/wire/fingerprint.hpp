#pragma once

#include <cstdint>

namespace kerntime::wire {

// A hash of a row of numbers that is the same in every process, and never 0.
class Fingerprint {
 public:
  void add(std::uint64_t value) {
    state_ = (state_ ^ value) * 0x9E3779B97F4A7C15ULL + 1;
    state_ ^= state_ >> 29U;
  }
  [[nodiscard]] std::uint32_t value() const { return static_cast<std::uint32_t>(state_ >> 32U) | 1U; }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace kerntime::wire
