// What a measurement gives, as plain structs. Times are nanoseconds, and may be fractions.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace kerntime::measure {

// The least sample, one at every 5%, and the greatest.
using Quantiles = std::array<double, 21>;

struct Timing {
  std::uint32_t samples = 0, throttled = 0;  // kept, and dropped
  double median = 0, low = 0, high = 0;      // with its 95% interval
  // The mean of the middle half, and its standard error. Unlike the median it moves by less than a timer tick.
  double centre = 0, centre_error = 0;
  double floor = 0;     // what empty kernels in the same places take; 0 if unknown
  double span = 0;      // from the first start to the last end, idle gaps included
  double wall = 0;      // of each call in a loop, and never below the median. Only the libraries measure it
  double sampling = 0;  // wall time
  std::uint32_t kernels = 0, megahertz = 0, rated_megahertz = 0;
  bool settled = false;  // the interval became as tight as was asked
  bool by_events = false;
  Quantiles quantiles{};
};

// B's time over A's.
struct Ratio {
  double value = 1, low = 0, high = 0;
};

// The monotonic clock, which all processes of a machine share.
inline double now() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline constexpr double kMillisecond = 1e6, kSecond = 1e9;

}  // namespace kerntime::measure
