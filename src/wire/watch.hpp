// A rerun that learns which bytes some launches touch.
//
// The runner writes the WatchedLaunches to a file, and names it in KERNTIME_WATCH_PLAN. The rerun is recorded, but
// without CUPTI, which the Sanitizer API cannot work beside. Each process appends its answers to a file in the log
// folder: for each launch a Touches, its problem, and then its Stripes by kind.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

#include "wire/fingerprint.hpp"

namespace kerntime::wire {

inline constexpr const char* kWatchPlanVariable = "KERNTIME_WATCH_PLAN";
inline constexpr const char* kTouchesPrefix = "touches.";                // and the pid
inline constexpr const char* kSanitizerVariable = "KERNTIME_SANITIZER";  // the path of the Sanitizer API, or "none"

// The launch that has `occurrence` others of its kind before it, in any process.
struct WatchedLaunch {
  std::uint32_t kind = 0, occurrence = 0;
  auto operator<=>(const WatchedLaunch&) const =
      default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to
};

inline constexpr std::uint32_t kAnyGraph = 0;

inline std::uint32_t kind_of_launch(std::string_view signature, std::array<std::uint32_t, 3> grid,
                                    std::array<std::uint32_t, 3> block) {
  Fingerprint print;
  for (const char c : signature) print.add(static_cast<unsigned char>(c));
  for (std::size_t axis = 0; axis < grid.size(); ++axis) print.add(grid.at(axis)), print.add(block.at(axis));
  return print.value();
}

enum Touch : std::uint8_t { kRead, kChanged, kRewritten /* with the value that it had */, kAtomic, kTouchKinds };

struct Touches {
  std::int32_t tid = 0;
  std::uint32_t problem_bytes = 0;    // of the reason why it could not be watched
  std::uint64_t launches_before = 0;  // of kernels and graphs by that thread, whatever became of them
  bool is_whole = false;              // it touched nothing else
  bool reaches_host = false;          // some of it is memory that the host can touch
  bool can_signal = false;            // it has fences, atomics or volatile accesses
  bool uses_heap = false;
  std::array<std::uint64_t, kTouchKinds> stripes{};
};

}  // namespace kerntime::wire
