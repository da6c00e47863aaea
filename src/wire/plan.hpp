// The probe's plan for one rerun, and the place where it leaves what it saw.
//
// The runner writes the file and names it in KERNTIME_PLAN; the probe maps it, so a crash loses nothing. The file is a
// Plan, then its Sites, then its Steps. With a plan, the probe records nothing and leaves CUPTI alone.
#pragma once

#include <array>
#include <cstdint>

namespace kerntime::wire {

inline constexpr const char* kPlanVariable = "KERNTIME_PLAN";

// A stack is known across runs by its return addresses, each counted from the start of its module, innermost first,
// and then by the marks of its Python frames.
// A situation is the stacks of the calls that a thread has submitted since its last explicit wait.
class Fingerprint {
 public:
  void add(std::uint64_t value) {
    state_ = (state_ ^ value) * 0x9E3779B97F4A7C15ULL + 1;
    state_ ^= state_ >> 29U;
  }
  [[nodiscard]] std::uint32_t value() const { return static_cast<std::uint32_t>(state_ >> 32U) | 1U; }

 private:
  std::uint64_t state_ = 0;
};

enum class Action : std::uint8_t { skip_wait, wait_before_read };

// In the order of their stacks.
struct Site {
  std::uint32_t stack;
  Action action;
  bool enabled;  // a plain run has the same sites, so that it costs the same
  std::uint32_t first_step, steps;
  std::uint64_t runs, applied;  // counted by the probe
};

// These runs of a wait, counted from 0, may be skipped if they are met in this situation. In order.
struct Step {
  std::uint64_t first, last;
  std::uint32_t situation;
};

// All the bytes that one stack copied back to the host.
struct Download {
  std::uint32_t stack;
  std::uint64_t digest;
};

struct Plan {
  std::uint32_t sites, steps;

  std::int64_t first_submission, last_wait, digesting;  // on the monotonic clock, and a length
  std::array<Download, 1024> downloads;                 // a hash table; stack 0 is a free slot
};

}  // namespace kerntime::wire
