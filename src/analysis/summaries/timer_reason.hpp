#pragma once

#include "analysis/results.hpp"

namespace kerntime {

// Why a timer has its verdict.
struct TimerReason {
  enum class Kind : std::uint8_t {
    // It is right.
    none,
    host_only,
    little_work,
    spins,
    rate,
    laps,
    profilers_own,
    // It measured launching.
    launching,
    beside_events,
    // It is unjudged.
    crashed,
    misses_little,
    unfollowed,
    polled,
    unpromised_wait,
    warm_up,
    may_compile,
    far_from_elapsed,
    // It is wrong.
    read_too_soon,
    misses_stream,
    misses_work,
    failed_launch,
    earlier_work,
    start_up,
    cpu_time,
  };

  Kind kind = Kind::none;
  std::optional<std::size_t> runs;  // in which it is so, if they were counted
  CallName call;                    // whose order is not followed, or whose wait is not promised
  Time part{}, length{};            // what the GPU's work, or what may be compiling, takes of all its runs

  [[nodiscard]] TimerVerdict verdict() const {
    if (kind < Kind::crashed) return kind < Kind::launching ? TimerVerdict::right : TimerVerdict::launching;
    return kind < Kind::read_too_soon ? TimerVerdict::unjudged : TimerVerdict::wrong;
  }
};

}  // namespace kerntime
