#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace kerntime {

// A length of time, or an instant counted from the start of the run.
using Time = std::chrono::nanoseconds;

// Of a grid or a block.
using Dimensions = std::array<std::uint32_t, 3>;

}  // namespace kerntime
