// The monotonic clock, for the probe's own time stamps.
//
// Two calls to clock_gettime add 105 ns to a launch. So where the kernel itself trusts the processor's cycle counter,
// a thread asks the real clock only every 100 µs or so, and counts cycles in between. That is within 0.1 µs of the
// real clock, and never goes back on one thread.
#pragma once

#include <cstdint>

namespace kerntime::probe {

// Until this is called, and on other clock sources, every reading is a real one.
void trust_cycle_counter_if_kernel_does();

// The cycle counter, or 0 if it is not trusted.
std::uint64_t cycle_count();

// The time of a count that was just read. Call it only while Inside: a signal handler must not find the thread's state
// half written.
std::int64_t time_at(std::uint64_t cycle);

inline std::int64_t now() { return time_at(cycle_count()); }

// For a short span. It is 0 if a count is missing, the span is long, or this thread does not know the rate yet.
std::uint32_t nanoseconds_between(std::uint64_t first_cycle, std::uint64_t last_cycle);

}  // namespace kerntime::probe
