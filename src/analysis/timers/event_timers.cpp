// Timers made of two events and a call to cudaEventElapsedTime.
#include <algorithm>
#include <unordered_map>

#include "analysis/timers/event_nests.hpp"
#include "analysis/timers/timers.hpp"
#include "base/cuda_errors.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

class EventTimers {
 public:
  EventTimers(const Trace& trace, const Sites& sites, const Order& order, const Timeline& timeline)
      : trace_(trace), sites_(sites), order_(order), timeline_(timeline) {}

  std::vector<Timer> find() {
    follow_events();
    const std::vector<Nest> nests = nests_of(trace_, order_, timers_);
    // Work on another stream is no mistake if it has a pair of events of its own.
    bracketed_.resize(trace_.calls.size());
    has_own_work_.resize(timers_.size());
    for (const Nest& nest : nests) mark_bracketed(nest);
    for (const Nest& nest : nests) measure(nest);
    return std::move(timers_);
  }

 private:
  struct Latest {
    CallId record;
    std::size_t timer = 0;  // one more than the index of the last timer that this record stopped
  };

  void follow_events() {
    Table<Event, Latest> latest(trace_.events.size());
    Table<Stream, CallId> last_work(trace_.streams.size());
    CallId last_possible_wait;
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (is_work(trace_, call)) last_work[call.stream] = id;
      if (blocking_of(trace_, call) == Blocking::maybe) last_possible_wait = id;
      if (call.kind == CallKind::record_event && is_submission(trace_, call)) {
        latest[call.about<Event>()] = {id};
        queued_behind_[id] = last_work[call.stream];
      }
      if (call.kind == CallKind::record_event && is_kernel_fault(call.result) && call.subject)
        latest[call.about<Event>()] = {};
      if (call.kind != CallKind::elapsed_time || !sites_.is_placed(id) || call.has(CallFlag::unfinished)) continue;
      if (sites_.origin(id).through_framework && !sites_.origin(id).direct) continue;  // a package's own timer
      const Reading& reading = trace_.readings[call.about<Reading>()];
      if (trace_.starts_late() && (!latest[reading.first].record || !latest[reading.second].record)) continue;
      if (trace_.events[reading.first].seen_created && trace_.events[reading.second].seen_created) {
        add_timer(id, latest[reading.first].record, latest[reading.second], last_possible_wait);
      }
    }
  }

  void add_timer(CallId id, CallId first, Latest& second, CallId last_possible_wait) {
    const Call& call = trace_.calls[id];
    Timer timer{.start = std::min(first, second.record), .stop = std::max(first, second.record), .elapsed = id};
    if (call.result == kSuccess) timer.reading = trace_.readings[call.about<Reading>()].value;
    timer.crashed = is_kernel_fault(call.result);
    if (!timer.stop) {
      // If the call succeeded, something that we cannot see recorded them. After a crash, nothing can.
      if (call.result != kSuccess && !timer.crashed) timers_.push_back(timer);
      return;
    }
    if (trace_.calls[timer.stop].has(CallFlag::in_graph) || trace_.calls[timer.start].has(CallFlag::in_graph)) return;
    if (call.result != kSuccess && call.result != kNotReady && !timer.crashed) return;

    timer.read_too_soon = !order_.finished_before(timer.stop, id) || call.result == kNotReady;
    if (timer.read_too_soon && call.result == kSuccess && last_possible_wait && last_possible_wait > timer.stop) {
      timer.read_too_soon = false;
      timer.covered_by = last_possible_wait;
    }
    // Asking again and again until there is an answer is a way of waiting.
    if (Timer* before = second.timer != 0 ? &timers_[second.timer - 1] : nullptr;
        before != nullptr && before->start == timer.start && !before->reading &&
        sites_.site(before->elapsed) == sites_.site(id)) {
      timer.read_too_soon = !timer.reading;
      *before = timer;
      return;
    }
    timers_.push_back(timer);
    second.timer = timers_.size();
  }

  // An event recorded in an idle stream is reached at once, so it precedes later work in any stream.
  [[nodiscard]] bool starts_at_once(const Timer& timer) const {
    const CallId ahead = queued_behind_.at(timer.start);
    return !ahead || order_.finished_before(ahead, timer.start);
  }

  [[nodiscard]] std::size_t index_of(const Timer* timer) const {
    return static_cast<std::size_t>(timer - timers_.data());
  }

  void mark_bracketed(const Nest& nest) {
    NestWalk walk(trace_, order_, timeline_);
    bool any = false;
    for (const Timer* timer : nest) {
      if (!walk.can_widen_to(*timer)) {
        walk.restart();
        any = false;
      }
      walk.widen_to(*timer, starts_at_once(*timer), [&](CallId work, bool brackets) {
        if (brackets) any = bracketed_[work.index()] = true;
        return brackets;
      });
      has_own_work_[index_of(timer)] = any;
    }
  }

  // When the GPU reached the first event, near enough.
  [[nodiscard]] Time started_at(const Timer& timer) const {
    const CallId ahead = queued_behind_.at(timer.start);
    const std::optional<Span> gpu = ahead ? timeline_.on_gpu(ahead) : std::nullopt;
    return std::max(trace_.calls[timer.start].exit, gpu ? gpu->end : Time::min());
  }

  // Whether the timers hold the work in effect, though CUDA does not promise it.
  [[nodiscard]] bool is_held_anyway(const Call& work) const {
    return is_staged_upload(trace_, work) || blocking_of(trace_, work) == Blocking::maybe ||
           (launches_block_ && is_launch(work)) || trace_.streams[work.stream].kind == StreamKind::unknown;
  }

  void measure(const Nest& nest) const {
    NestWalk walk(trace_, order_, timeline_);
    Timer sum;
    std::optional<WorkTally> tally;
    bool own_work = false;
    for (Timer* timer : nest) {
      if (!tally || !walk.can_widen_to(*timer) || own_work != has_own_work_[index_of(timer)]) {
        own_work = has_own_work_[index_of(timer)];
        walk.restart();
        tally.emplace(trace_, timeline_, sum = {});
      }
      walk.widen_to(*timer, starts_at_once(*timer), [&](CallId work, bool brackets) {
        const Call& call = trace_.calls[work];
        const bool covered = brackets || is_held_anyway(call);
        const bool overlaps_on_purpose = !covered && own_work && (!is_launch(call) || bracketed_[work.index()]);
        if (!overlaps_on_purpose) tally->add(work, covered);
        return !overlaps_on_purpose;
      });
      timer->failed_launch = walk.has_failed_launch();
      fill_in(*timer, *tally, sum);
    }
  }

  void fill_in(Timer& timer, WorkTally& tally, const Timer& sum) const {
    const Span on_host{started_at(timer), trace_.calls[timer.stop].enter};
    tally.finish(timer.reading ? std::optional(on_host.start + *timer.reading) : std::nullopt);
    timer.kernels = sum.kernels;
    timer.transfers = sum.transfers;
    timer.first_work = sum.first_work;
    timer.last_work = sum.last_work;
    timer.last_kernel = sum.last_kernel;
    timer.gpu_time = sum.gpu_time;
    timer.missed = sum.missed;
    timer.start_up = timeline_.start_up().within(on_host);
    timer.probe_time =
        std::min(timeline_.probe_cost().within(on_host), on_host.length() - timeline_.gpu_busy().within(on_host));
  }

  const Trace& trace_;
  const Sites& sites_;
  const Order& order_;
  const Timeline& timeline_;
  bool launches_block_ = trace_.notice(NoticeKind::launch_blocking) != nullptr;
  std::vector<Timer> timers_;
  std::vector<bool> bracketed_;                       // for each call, by any timer
  std::vector<bool> has_own_work_;                    // for each timer, whether it brackets any
  std::unordered_map<CallId, CallId> queued_behind_;  // for each record, the last work in its stream
};

}  // namespace

std::vector<Timer> find_event_timers(const Trace& trace, const Sites& sites, const Order& order,
                                     const Timeline& timeline) {
  std::vector<Timer> timers = EventTimers(trace, sites, order, timeline).find();
  std::ranges::stable_sort(timers, {}, &Timer::elapsed);
  return timers;
}

}  // namespace kerntime
