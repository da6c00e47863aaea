// What a measurement gives, as plain structs. Times are nanoseconds, and may be fractions.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace kerntime::measure {

// The least sample, one at every 5%, and the greatest.
using Quantiles = std::array<double, 21>;

// What events, with no records on, said of a time from CUPTI's records. Where the two disagree, the events give the
// result and the records become the witness. A graph is never recorded, and its witness is a loop on the host's clock.
enum class Check : std::uint8_t { unchecked, agrees, records_too_short, records_too_long, graph };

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
  bool settled = false;    // the interval became as tight as was asked
  bool by_events = false;  // for want of CUPTI, so the time includes the events' own
  Quantiles quantiles{};

  Check check = Check::unchecked;
  double witness = 0;     // the other clock's time
  double neighbours = 0;  // the share of the GPU's time that other processes took, if that matters
  double sustained = 0;   // without a pause; 0 unless that is slower, or was asked for
  double rested = 0;      // given if the median is the sustained time
  std::uint32_t sustained_megahertz = 0;
  bool may_be_stretched = false;  // a saved result from concurrent records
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
