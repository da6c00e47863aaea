// The part of the run that is recorded. Outside it, only calls that make or release a handle are logged.
#pragma once

#include <atomic>
#include <cstdint>

#include "wire/log.hpp"

namespace kerntime::probe::window {

namespace detail {
extern constinit std::atomic<bool> limited;
bool admits(wire::Op op);
}  // namespace detail

// Reads the environment.
void configure();

// Whether the runner asked for a window.
bool is_set();

// Whether any calls may be left out.
inline bool is_limited() { return detail::limited.load(std::memory_order_relaxed); }

// Whether such a call is logged now.
inline bool admits(wire::Op op) { return !is_limited() || detail::admits(op); }

// Whether a GPU record can matter: it overlaps the window, or may be of work that was queued by its end.
bool is_near(std::int64_t start, std::int64_t end);

// Whether nothing more is to be recorded, not even the GPU's part.
bool is_over();

// Tells the runner that this process has a window, and when it ends.
void announce();

// Where only blocks are recorded, the window is open while any block is.
void open_block();
void close_block();

// The window is closed between these, whatever else holds.
void pause();
void resume();

// The program's own signals. `id` is 0 for a range that was pushed.
void profiler_started();
void profiler_stopped();
void range_opened(std::uint64_t id, const char* name);
void range_closed(std::uint64_t id);

}  // namespace kerntime::probe::window
