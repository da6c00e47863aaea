// What CUDA allows a launch, from compute capability 3.0 on.
#pragma once

#include <array>
#include <cstdint>

namespace kerntime::measure {

inline constexpr int kMostThreadsInBlock = 1024;
inline constexpr std::array<std::uint32_t, 3> kLargestBlock = {1024, 1024, 64};
inline constexpr std::array<std::uint32_t, 3> kLargestGrid = {(1U << 31U) - 1, 65'535, 65'535};

}  // namespace kerntime::measure
