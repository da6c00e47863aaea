// The stand-in CUPTI as a profiler leaves it that set a clock of its own. Every other call is found in the stand-in.
// With STAND_IN_CLOCK=fast its readings run at three times the rate, and otherwise they are far from its records'.
#include <cupti.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

CUptiResult cuptiGetTimestamp(std::uint64_t* timestamp) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const auto now = static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
  static const std::uint64_t first = now;
  constexpr std::uint64_t kRecordsAhead = 1'000'000'000'000'000'000;
  const char* clock = std::getenv("STAND_IN_CLOCK");
  *timestamp = clock != nullptr && std::string_view(clock) == "fast" ? kRecordsAhead + first + 3 * (now - first) : now;
  return CUPTI_SUCCESS;
}
