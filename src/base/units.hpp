#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace kerntime {

// A length of time, or an instant counted from the start of the run.
using Time = std::chrono::nanoseconds;

// 0 if there is no whole.
inline double share_of(Time part, Time whole) {
  return whole > Time(0) ? static_cast<double>(part.count()) / static_cast<double>(whole.count()) : 0;
}

// Of a grid or a block.
using Dimensions = std::array<std::uint32_t, 3>;

}  // namespace kerntime
