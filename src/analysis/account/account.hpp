// A stretch of time, split by what took it.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "base/units.hpp"

namespace kerntime {

// While the GPU works, the time is that work's. Otherwise it goes to what the thread with the next work was doing.
enum class Cost : std::uint8_t {
  kernels,
  copies,
  migration,
  allocation,
  start_up,
  launching,
  waiting,
  host,
  recorder,
  other,
};

struct Account {
  static constexpr std::size_t kCosts = static_cast<std::size_t>(Cost::other) + 1;
  std::array<Time, kCosts> parts{};

  Time& operator[](Cost cost) { return parts.at(static_cast<std::size_t>(cost)); }
  Time operator[](Cost cost) const { return parts.at(static_cast<std::size_t>(cost)); }
  Account& operator+=(const Account& more);

  [[nodiscard]] Time total() const { return std::accumulate(parts.begin(), parts.end(), Time(0)); }
  [[nodiscard]] Time programs() const { return total() - (*this)[Cost::recorder]; }
  [[nodiscard]] Cost largest() const;  // of the program's

  // The same shares of another total, which they add up to exactly.
  [[nodiscard]] Account scaled_to(Time wanted) const;
};

}  // namespace kerntime
