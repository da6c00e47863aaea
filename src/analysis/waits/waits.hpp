// What each wait that the user wrote protects.
//
// The judge walks the trace as if such waits were not there. A wait stays pending until some call relies on it, and is
// then kept; or until a later wait covers the same work, and it is then redundant. That later wait inherits the work,
// so all the redundant waits can be removed together.
//
// A wait's own work is all that it may possibly cover. What follows it, or covers it, counts only where that is
// certain.
#pragma once

#include <string>
#include <vector>

#include "analysis/timers/timers.hpp"
#include "resolve/program.hpp"

namespace kerntime {

enum class Purpose : std::uint8_t {
  // It may go.
  redundant,
  idle,  // nothing was running, and nothing later waits either
  // It is needed.
  timer,
  event_read,
  query,
  other_stream,
  early_start,
  host_access,
  free,
  range,
  printf_order,
  error_report,
  last_wait,
  // It cannot be judged.
  clock_read,
  library_clock,
  cycle_counter,
  host_memory,
  unwatched,
  host_copy,
  host_function,
  other_threads,
  other_processes,
  unknown_order,
  opaque_call,
  freed_memory,
  blocked,
  before_window,
  // Nor can these, where the trace does not show enough.
  unseen_target,
  unseen_work,
  unseen_clock,
  unseen_event_read,
};

inline bool may_go(Purpose purpose) { return purpose <= Purpose::idle; }
inline bool is_unjudged(Purpose purpose) { return purpose >= Purpose::clock_read; }

struct Reason {
  Purpose purpose = Purpose::last_wait;
  CallId because;
};

struct JudgedWait {
  CallId wait;
  Purpose purpose = Purpose::last_wait;
  CallId because;  // the call that relies on it, that covers it, or that makes it unjudgeable
};

// A kernel that was not watched may touch any memory, or is supposed to touch only what it is given.
enum class Kernels : std::uint8_t { unknown, as_given };

// In the order of the waits.
std::vector<JudgedWait> judge_waits(const Program& program, const Timeline& timeline, const std::vector<Timer>& timers,
                                    std::size_t widest = kWidestFrontier, Kernels kernels = Kernels::unknown);

// Names the later wait that makes a redundant one so. Empty if that is the next run of the same line.
CallName name_of_cover(const JudgedWait& run, const Sites& sites);

// What follows for a line from the verdicts on all its runs.
enum class Advice : std::uint8_t { remove, move_after_loop, keep };

struct WaitLine {
  std::vector<JudgedWait> runs;
  Advice advice = Advice::keep;
};

// In the order in which the lines first ran.
std::vector<WaitLine> by_line(const std::vector<JudgedWait>& waits, const Sites& sites);

}  // namespace kerntime
