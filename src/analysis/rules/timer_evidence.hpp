// The rules on timers. The figures are those of a timer's worst run.
#pragma once

#include "analysis/rules/rule.hpp"
#include "resolve/packages.hpp"

namespace kerntime::rules {

struct TimerReading {
  Time value{}, probe_time{};
  RecordedBy recorder;
};

// The wait that a clock read lacks.
struct WaitBeforeRead {
  Framework framework;
  bool by_timeit = false;  // the line is a call to timeit, which makes both reads
};

struct TimerMissesGpuWork {
  static const Rule kRule;
  TimerReading reading;
  CallName work;
  std::optional<Time> late;  // how long after the read that work ended
  bool is_kernel = false;
  bool waits_elsewhere = false;  // the timer has a wait, for another stream
  WaitBeforeRead fix;
};

struct TimerIncludesEarlierWork {
  static const Rule kRule;
  TimerReading reading;
  CallName work;
  Time waiting{}, length{};
  WaitBeforeRead fix;
};

struct TimerIncludesStartup {
  static const Rule kRule;
  TimerReading reading;
  Time start_up{};
  bool creates_context = false, compiles = false;
  Framework framework;
};

struct TimerCountsCpuTime {
  static const Rule kRule;
  Time reading{}, asleep{};
  Framework framework;
};

struct EventsMissGpuWork {
  static const Rule kRule;
  enum class Fault : std::uint8_t { unrecorded, unbracketed, read_too_soon };
  Fault fault;
  std::optional<Time> reading;
  Framework framework;
  CallName work;  // that they do not bracket
  std::optional<Time> work_took;
  bool some_covered = false, read_too_soon = false;
  CallName recorded;  // where the second event was: "at line 9"

  [[nodiscard]] Fault form() const { return fault; }
};

struct DebugBuild {
  static const Rule kRule;
  std::string kernel;
  std::size_t others = 0;  // timed kernels that were built so too
};

}  // namespace kerntime::rules
