// The probe's plan for one rerun, and the place where it leaves what it saw.
//
// The runner writes the file and names it in KERNTIME_PLAN; the probe maps it, so a crash loses nothing. The file is a
// Plan, then its Sites, then its Steps. With a plan, the probe records nothing and leaves CUPTI alone.
#pragma once

#include <array>
#include <cstdint>

#include "wire/fingerprint.hpp"

namespace kerntime::wire {

inline constexpr const char* kPlanVariable = "KERNTIME_PLAN";

// A stack is known across runs by the Fingerprint of its return addresses, each counted from the start of its module,
// innermost first, and then by the marks of its Python frames. A situation is the stacks of the calls that a thread has
// submitted since its last explicit wait.

enum class Action : std::uint8_t {
  skip_wait,
  wait_before_read,
  launch_as_graph,
  pin,
  keep_freed,
  prefetch,
  own_stream
};

// The rest are in the library that this names.
inline bool is_remedy(Action action) { return action >= Action::launch_as_graph; }
inline constexpr const char* kRemediesVariable = "KERNTIME_REMEDIES";

// In the order of their stacks.
struct Site {
  std::uint32_t stack;
  Action action;
  bool enabled;  // a plain run has the same sites, so that it costs the same
  std::uint32_t first_step, steps;
  std::uint64_t runs, applied;  // counted by the probe
};

// The runs of a site, counted from 0, that it applies to. A wait must also be met in this situation. In order.
struct Step {
  std::uint64_t first, last;
  std::uint32_t situation;
};

// The situation of a step whose last launch ends a row. The host may go on to wait for it in ways that are not seen.
inline constexpr std::uint32_t kEndsRow = 2;

// All the bytes that one stack copied back to the host.
struct Download {
  std::uint32_t stack;
  std::uint64_t digest;
  std::array<float, 128> sample;  // of the last copy's words, evenly spread
};

struct Plan {
  std::uint32_t sites, steps;

  std::int64_t first_submission, last_wait, digesting;  // on the monotonic clock, and a length
  std::array<Download, 1024> downloads;                 // a hash table; stack 0 is a free slot
};

}  // namespace kerntime::wire
