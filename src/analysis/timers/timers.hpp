// Each run of each of the program's timers, with what the GPU did meanwhile.
#pragma once

#include <optional>
#include <vector>

#include "analysis/order/timeline.hpp"
#include "resolve/program.hpp"

namespace kerntime {

// Work that was submitted inside a timer and that the timer does not cover.
struct Missed {
  CallId work;  // what ended last, kernels before copies; none if nothing was missed
  std::optional<Time> error;
  bool some_covered = false;  // other work was, so this may be a prefetch
};

// How far the steps of a loop are timed rightly, though no wait ends them.
enum class Pace : std::uint8_t { unsteady, in_sum, each_step };

struct Timer {
  CallId start, stop;  // clock reads, or the records of two events
  CallId elapsed;      // for events, the call that read them. `start` and `stop` are none for events never recorded
  std::size_t callers = 0;
  Evidence evidence = Evidence::strong;

  std::optional<Time> reading, gpu_time;
  Time probe_time{};
  std::uint32_t kernels = 0, transfers = 0;
  CallId first_work, last_work, last_kernel;
  bool failed_launch = false;
  bool crashed = false;  // a call in it, or the one that reads it, reports a kernel's crash. It then has no fault

  Missed missed;
  bool misses_little = false;  // in Python, or another profiler's trace: too little to be a finding
  bool beside_events = false;  // right events time the same work, so it is meant to time launching
  Pace pace = Pace::unsteady;
  bool read_too_soon = false;  // events only
  CallId covered_by;  // a call that happened to wait for work that would count as missed, or that work if it was polled
  CallId unfollowed;  // a call whose order is unknown, and may be why other work had ended when a wait returned

  CallId earlier_work;  // none if it is from before the window
  Time waiting_for_earlier{}, start_up{};

  // Of a clock.
  Time blocked{};         // in calls that wait
  Time before_loading{};  // on the host, straight before a framework loaded code, and not known to be start-up
  bool counts_cpu_time = false;
  Time asleep{};  // of the time that such a clock left out, what the GPU's work took

  [[nodiscard]] bool by_events() const { return static_cast<bool>(elapsed); }
  [[nodiscard]] CallId last_call() const { return by_events() ? elapsed : stop; }
  [[nodiscard]] Span on_host(const Trace& trace) const { return {trace.calls[start].enter, trace.calls[stop].enter}; }

  // The length that a share is taken of: without the probe's slow paths, and with any missed work.
  [[nodiscard]] Time true_length(const Trace& trace) const;

  // The frame of one of its calls in which the timer was written.
  [[nodiscard]] std::size_t key_frame(const Sites& sites, CallId call) const;
  [[nodiscard]] Place place_of(const Sites& sites, CallId end) const;
};

// In the order of their last calls.
std::vector<Timer> find_timers(const Program& program, const Order& order, const Timeline& timeline);

// The two halves of find_timers.
std::vector<Timer> find_host_timers(const Program& program, const Order& order, const Timeline& timeline);
std::vector<Timer> find_event_timers(const Trace& trace, const Sites& sites, const Order& order,
                                     const Timeline& timeline);

// Clears what each step of a loop misses and inherits, if its timer is right on average.
void accept_steady_rates(const Program& program, const Timeline& timeline, std::vector<Timer>& timers);

// Adds up the work submitted inside one run of a timer.
class WorkTally {
 public:
  WorkTally(const Trace& trace, const Timeline& timeline, Timer& timer)
      : trace_(trace), timeline_(timeline), timer_(timer) {}

  void add(CallId work, bool covered);

  // Fills in the timer. `stopped` is when it stopped, on the GPU's side for events. More work may be added after.
  void finish(std::optional<Time> stopped);

 private:
  const Trace& trace_;
  const Timeline& timeline_;
  Timer& timer_;
  SpanUnion busy_;
  Time last_missed_end_ = Time::min();
  bool all_timed_ = true;
};

}  // namespace kerntime
