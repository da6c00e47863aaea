// How the runner limits a recording to a part of the run, and learns that the part is over.
#pragma once

#include <cstdint>

#include "wire/log.hpp"

namespace kerntime::wire {

inline constexpr const char* kWindowFromVariable = "KERNTIME_WINDOW_FROM";          // on the monotonic clock
inline constexpr const char* kWindowLengthVariable = "KERNTIME_WINDOW_LENGTH";      // nanoseconds, or 0 for no limit
inline constexpr const char* kWindowProfilerVariable = "KERNTIME_WINDOW_PROFILER";  // set if cudaProfilerStart opens it
inline constexpr const char* kWindowRangeVariable = "KERNTIME_WINDOW_RANGE";        // the NVTX range that it is
inline constexpr const char* kLogLimitVariable = "KERNTIME_LOG_LIMIT";              // bytes, for each process
inline constexpr const char* kLeaveFreeVariable = "KERNTIME_LEAVE_FREE";            // bytes of the logs' disk

// A process that uses CUDA leaves "window.PID.END" in the log folder, and again whenever END changes.
inline constexpr const char* kWindowMarkerPrefix = "window.";
inline constexpr std::int64_t kNever = INT64_MAX;

// How long GPU records are still taken after the end, for the work that was queued by then.
inline constexpr std::int64_t kWindowGrace = 1'000'000'000;

// Such a call is logged outside the window too, since those inside use the handle.
constexpr bool makes_or_releases(Op op) {
  return op == Op::start_up || op == Op::end_context || op == Op::create_graph || op == Op::change_graph ||
         op == Op::change_node || op == Op::create_stream || op == Op::create_event || op == Op::allocate ||
         op == Op::free || op == Op::share || op == Op::external_order;
}

// These stand for an errno in kStoppedMarkerPrefix.
inline constexpr int kLogLimitReached = 0, kDiskNearlyFull = -1;

}  // namespace kerntime::wire
