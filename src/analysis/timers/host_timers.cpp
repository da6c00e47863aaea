// Timers made of two clock reads.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/timers/timers.hpp"
#include "base/cuda_errors.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

class Measurer {
 public:
  Measurer(const Program& program, const Order& order, const Timeline& timeline)
      : program_(program),
        trace_(program.trace),
        order_(order),
        timeline_(timeline),
        joined_by_(trace_.threads.size()),
        launches_block_(trace_.notice(NoticeKind::launch_blocking) != nullptr) {
    const Trace& trace = trace_;
    for (const CallId id : ids(trace.calls)) {
      const Call& call = trace.calls[id];
      if (call.kind == CallKind::join_thread && call.subject) joined_by_[call.about<Thread>()] = id;
      if (is_work(trace, call) && order.waited_by(id) && !is_staged_upload(trace, call))
        covered_[order.waited_by(id)].push_back(id);
      if (call.kind == CallKind::external_order || call.kind == CallKind::opaque) unfollowed_.push_back(id);
    }
    if (!trace.starts_late()) return;
    for (const Activity& work : trace.activities) {
      if (work.on_gpu() && trace.is_left_over(work)) left_over_ends_.insert(work.end);
    }
  }

  // Returns false if the reads turn out to be no timer.
  bool measure(Timer& timer) {
    const Call& stop = trace_.calls[timer.stop];
    const Span span = timer.on_host(trace_);
    timer.reading = reading_of(timer.stop).value - reading_of(timer.start).value;
    timer.probe_time = timeline_.probe_cost().within(span);
    timer.start_up = timeline_.start_up().within(span);

    inside_.clear();
    gather(timeline_.next(timer.start), timer.stop);
    if (!std::ranges::is_sorted(inside_)) std::ranges::sort(inside_);
    if (std::ranges::none_of(inside_, [&](CallId id) { return is_cuda_call(trace_.calls[id]); })) timer.start_up = {};
    possible_wait_ = polled_ = last_wait_ = {};
    for (const CallId id : inside_) {
      if (trace_.calls[id].kind == CallKind::launch && is_work(trace_, trace_.calls[id]) &&
          may_be_polled(id, stop.enter))
        polled_ = id;
      if (blocking_of(trace_, trace_.calls[id]) == Blocking::maybe || may_cover_more(trace_.calls[id]))
        possible_wait_ = id;
      if (blocking_of(trace_, trace_.calls[id]) >= Blocking::earlier_work) last_wait_ = id;
    }

    WorkTally tally(trace_, timeline_, timer);
    bool sets_up = false;
    bool waits = false;
    Time free_from = span.start;
    for (const CallId id : inside_) {
      const Call& call = trace_.calls[id];
      if (call.kind == CallKind::load_code && program_.sites.origin(id).through_framework)
        timer.before_loading +=
            timeline_.idle({free_from, call.enter}) - timeline_.start_up().within({free_from, call.enter});
      if (is_work(trace_, call) || is_wait(trace_, call) || call.kind == CallKind::load_code) free_from = call.exit;
      timer.failed_launch |= is_launch(call) && call.result != kSuccess;
      timer.crashed |= is_kernel_fault(call.result);
      sets_up |= call.kind == CallKind::allocate || call.kind == CallKind::start_up;
      waits |= is_wait(trace_, call);
      if (is_work(trace_, call)) tally.add(id, is_covered(timer, id));
      const Blocking blocking = blocking_of(trace_, call);
      if (blocking >= Blocking::earlier_work) add_earlier_work(timer, id, covered_[id]);
      if (blocking == Blocking::maybe && call.kind == CallKind::copy) add_earlier_work(timer, id, held_by(id));
      if (blocking >= Blocking::earlier_work && call.thread == stop.thread) timer.blocked += span_of(call).length();
    }
    tally.finish(stop.enter);
    find_sleep(timer);
    if (timer.evidence == Evidence::only_two) timer.evidence = sets_up ? Evidence::order : Evidence::strong;
    if (timer.evidence < Evidence::guess && may_wait_unseen(timer)) accept_small_miss(timer);
    if (timer.evidence < Evidence::guess) return true;
    // A mere guess is believed only where it holds a launch and little else.
    timer.start_up = timer.waiting_for_earlier = {};
    return timer.kernels > 0 && ((!sets_up && !waits && program_.sees(Sight::every_wait)) || !timer.missed.work);
  }

 private:
  [[nodiscard]] const Reading& reading_of(CallId read) const {
    return trace_.readings[trace_.calls[read].about<Reading>()];
  }

  // A thread that spins on a busy host also loses CPU time, but it is taken off its core more often than it leaves it.
  void find_sleep(Timer& timer) const {
    const Reading& first = reading_of(timer.start);
    const Reading& second = reading_of(timer.stop);
    timer.counts_cpu_time = second.counts_cpu_time();
    if (!timer.counts_cpu_time || !timer.first_work || timer.missed.work) return;
    if (second.sleeps - first.sleeps <= second.preemptions - first.preemptions) return;
    const Time needed = std::min(timer.gpu_time.value_or(timer.blocked), timer.on_host(trace_).length());
    timer.asleep = std::max(needed - timer.reading.value_or(Time(0)), Time(0));
  }

  // JAX waits on a thread of its own.
  [[nodiscard]] bool may_wait_unseen(const Timer& timer) const {
    return !program_.sees(Sight::every_wait) || program_.sites.origin(timer.stop).through_framework;
  }

  // Another profiler's trace lacks some of the order between streams, and the answers to queries.
  [[nodiscard]] bool may_cover_more(const Call& call) const {
    return !program_.sees(Sight::every_wait) && (is_wait(trace_, call) || is_proof(call));
  }

  // Work that had all but ended may have had a wait that was not seen.
  void accept_small_miss(Timer& timer) const {
    const std::optional<Time> error = timer.missed.error;
    timer.misses_little = error && (*error < kClockTolerance || *error * 20 < timer.true_length(trace_));
    if (timer.misses_little) timer.missed = {};
  }

  // The thread's calls, and those of the threads that it starts and joins in that time.
  void gather(CallId first, CallId stop) {
    for (CallId id = first; id < stop; id = timeline_.next(id)) {
      inside_.push_back(id);
      const Call& call = trace_.calls[id];
      if (call.kind != CallKind::create_thread || !call.subject || joined_by_[call.about<Thread>()] >= stop) continue;
      if (const CallId child = timeline_.first_of(call.about<Thread>()); child > id) gather(child, stop);
    }
  }

  // The host may have watched a flag that the kernel sets, for as long as the kernel ran.
  [[nodiscard]] bool may_be_polled(CallId work, Time stopped) const {
    constexpr std::uint64_t kLargestFlag = 256;
    const Call& launch = trace_.calls[work];
    const bool has_flag = std::ranges::any_of(trace_.arguments_of(launch), [&](const Argument& argument) {
      if (!argument.allocation || argument.access == Access::read_only) return false;
      const Allocation& memory = trace_.allocations[argument.allocation];
      return is_host_visible(memory.memory) && (memory.bytes <= kLargestFlag || argument.access == Access::polled);
    });
    const Span after_launch{launch.exit, stopped};
    if (!has_flag || after_launch.length() - timeline_.probe_cost().within(after_launch) < 2us) return false;
    const std::optional<Span> gpu = timeline_.on_gpu(work);
    return gpu ? stopped >= gpu->start + gpu->length() / 2 : after_launch.length() > 2 * kClockTolerance;
  }

  [[nodiscard]] bool may_have_ended_by(CallId work, CallId wait) const {
    const std::optional<Span> gpu = timeline_.on_gpu(work);
    return wait && wait >= work && (!gpu || gpu->end <= trace_.calls[wait].exit + kClockTolerance);
  }

  bool is_covered(Timer& timer, CallId work) const {
    const Call& call = trace_.calls[work];
    if (order_.finished_before(work, timer.stop) || is_staged_upload(trace_, call) ||
        (launches_block_ && is_launch(call)) || trace_.streams[call.stream].kind == StreamKind::unknown) {
      return true;
    }
    if (may_have_ended_by(work, possible_wait_)) {
      if (!may_cover_more(trace_.calls[possible_wait_])) timer.covered_by = possible_wait_;
      return true;
    }
    if (const auto later = std::ranges::lower_bound(unfollowed_, timer.stop);
        later != unfollowed_.begin() && may_have_ended_by(work, last_wait_)) {
      timer.unfollowed = *std::prev(later);
      return true;
    }
    // A flag that one kernel sets also shows that the work before it has finished.
    if (!polled_ || (polled_ != work && !order_.before(work, polled_))) return false;
    timer.covered_by = polled_;
    return true;
  }

  // A copy to pageable memory promises no wait, but it does wait for the work ahead of it, and leaves the wait that
  // follows nothing to do. Gives what ended while it lasted, in order.
  std::vector<CallId> held_by(CallId copy) {
    const Call& call = trace_.calls[copy];
    std::vector<CallId> ahead;
    if (span_of(call).length() < kClockTolerance) return ahead;
    if (endings_.empty()) {
      for (const Activity& work : trace_.activities)
        endings_.emplace_back(work.end, work.on_gpu() ? work.call : CallId());
      std::ranges::sort(endings_);
    }
    for (auto at = std::ranges::lower_bound(endings_, std::pair(call.enter, CallId(0)));
         at != endings_.end() && at->first <= call.exit + kClockTolerance; ++at) {
      if (at->second < copy && order_.before(at->second, copy)) ahead.push_back(at->second);
    }
    std::ranges::sort(ahead);
    return ahead;
  }

  void add_earlier_work(Timer& timer, CallId wait, std::span<const CallId> covered) const {
    CallId latest;
    Time end = Time::min();
    for (const CallId work : covered) {
      if (work > timer.start) break;
      if (const std::optional<Span> gpu = timeline_.on_gpu(work); gpu && gpu->end > end) {
        latest = work;
        end = gpu->end;
      }
    }
    if (!latest && left_over_ends_.empty()) return;
    // A poll blocks nothing, but the loop round it does.
    const Call& call = trace_.calls[wait];
    const Time from = is_proof(call) ? first_poll(timer, wait) : call.enter;
    // The stream of work from before the window is not known, so only its ending during the wait speaks for it.
    if (const auto after = left_over_ends_.upper_bound(call.exit + kClockTolerance);
        !latest && after != left_over_ends_.begin()) {
      end = *std::prev(after);
    }
    if (!latest && end <= from) return;
    // Earlier work delays nothing while the timer's own work, which outlasts it, runs beside it.
    Time until = std::min(call.exit, end);
    for (const CallId work : covered) {
      const std::optional<Span> gpu = timeline_.on_gpu(work);
      if (work > timer.start && gpu && gpu->end >= end) until = std::min(until, gpu->start);
    }
    timer.waiting_for_earlier += timeline_.gpu_busy().within({from, until});
    timer.earlier_work = latest;
  }

  [[nodiscard]] Time first_poll(const Timer& timer, CallId success) const {
    const StackId stack = trace_.calls[success].stack;
    const auto first = std::ranges::find_if(inside_, [&](CallId id) { return trace_.calls[id].stack == stack; });
    return trace_.calls[first != inside_.end() ? *first : timer.stop].enter;
  }

  const Program& program_;
  const Trace& trace_;
  const Order& order_;
  const Timeline& timeline_;
  Table<Thread, CallId> joined_by_;
  bool launches_block_;
  std::unordered_map<CallId, std::vector<CallId>> covered_;  // by the wait that first covers it
  std::set<Time> left_over_ends_;
  std::vector<CallId> unfollowed_;                // the calls that may order work in ways that `order_` lacks
  std::vector<std::pair<Time, CallId>> endings_;  // of all work, once a copy needs them

  // Of the timer being measured: its calls, the last that may have waited, the last kernel that may be polled, and the
  // last call that is certain to have waited.
  std::vector<CallId> inside_;
  CallId possible_wait_, polled_, last_wait_;
};

}  // namespace

std::vector<Timer> find_host_timers(const Program& program, const Order& order, const Timeline& timeline) {
  std::vector<Timer> timers;
  timers.reserve(program.pairing.pairs.size());
  for (const ReadPair& pair : program.pairing.pairs)
    timers.push_back({.start = pair.start, .stop = pair.stop, .callers = pair.callers, .evidence = pair.evidence});
  if (timers.empty()) return timers;
  Measurer measurer(program, order, timeline);
  std::size_t kept = 0;
  for (Timer& timer : timers) {
    if (measurer.measure(timer)) timers[kept++] = timer;
  }
  timers.resize(kept);
  if (program.sees(Sight::clock_values)) accept_steady_rates(program, timeline, timers);
  return timers;
}

}  // namespace kerntime
