#pragma once

#include "analysis/results.hpp"

namespace kerntime {

// Why a timer has its verdict.
struct TimerReason {
  enum class Kind : std::uint8_t {
    // It is right.
    none,
    host_only,
    rate,
    profilers_own,
    // It measured launching.
    launching,
    // It is unjudged.
    crashed,
    misses_little,
    unfollowed,
    polled,
    unpromised_wait,
    // It is wrong.
    read_too_soon,
    misses_stream,
    misses_work,
    failed_launch,
    earlier_work,
    start_up,
  };

  Kind kind = Kind::none;
  std::optional<std::size_t> runs;  // in which it is so, if they were counted
  CallName call;                    // whose order is not followed, or whose wait is not promised

  [[nodiscard]] TimerVerdict verdict() const {
    if (kind <= Kind::launching) return kind == Kind::launching ? TimerVerdict::launching : TimerVerdict::right;
    return kind < Kind::read_too_soon ? TimerVerdict::unjudged : TimerVerdict::wrong;
  }
};

}  // namespace kerntime
