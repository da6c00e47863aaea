#include <algorithm>
#include <utility>

#include "analysis/waits/host_exposure.hpp"
#include "analysis/waits/unseen_work.hpp"
#include "analysis/waits/waits.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// Each call is tested against every stream of every wait that is still open, so both have a limit.
constexpr std::size_t kMostOpen = 256, kMostStreams = 64;

// A wait that finds nothing to wait for takes up to 30 us.
constexpr Time kLongestIdleWait = std::chrono::microseconds(200);

class Judge {
 public:
  Judge(const Program& program, const Timeline& timeline, const std::vector<Timer>& timers, std::size_t widest,
        Kernels kernels)
      : program_(program),
        timeline_(timeline),
        streams_(trace_, Ordering::certain, widest),
        possible_(trace_, Ordering::possible, widest),
        exposure_(program, kernels),
        unseen_(trace_),
        timer_edge_(trace_.calls.size()) {
    for (const Timer& timer : timers) {
      if (timer.start) timer_edge_[timer.start.index()] = true;
      if (!timer.by_events()) timer_edge_[timer.stop.index()] = true;
    }
  }

  std::vector<JudgedWait> judge() {
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      exposure_.follow(id);
      possible_.follow(id);
      const Frontier* follows = streams_.follow(id);
      decide([&](const Pending& wait) { return reliance_on(wait, id, follows); });
      if (follows != nullptr && call.kind == CallKind::free) note_queued_free({call.stream, id});
      if (is_work(trace_, call)) note_work(call.thread);
      if (is_wait(trace_, call)) add_wait(id);
      if (call.kind == CallKind::end_context) settle(streams_.finished_by(id));
      if (call.kind == CallKind::opaque && call.has(CallFlag::async)) unseen_.may_have_come_from(id);
    }
    decide([&](const Pending& wait) {
      const bool may_go_on = has_work(wait) || trace_.window() != nullptr;
      return std::optional(wait.doubt.value_or(Reason{may_go_on ? Purpose::last_wait : Purpose::idle}));
    });
    return std::move(verdicts_);
  }

 private:
  struct Pending {
    std::size_t verdict;
    ThreadId thread;
    Frontier work, certain_work;
    std::optional<Reason> doubt;
    std::size_t work_before = 0;  // since the last wait
    bool work_since = false;
  };

  // Ends the pending waits for which `reason_for` has an answer, oldest first.
  template <class ReasonFor>
  void decide(ReasonFor reason_for) {
    std::erase_if(pending_, [&](const Pending& wait) {
      const std::optional<Reason> reason = reason_for(wait);
      if (!reason) return false;
      verdicts_[wait.verdict].purpose = reason->purpose;
      verdicts_[wait.verdict].because = reason->because;
      if (!may_go(reason->purpose)) settle(wait.certain_work);
      return true;
    });
  }

  void settle(Frontier work) { possible_.settle_only(streams_.settle(std::move(work))); }

  void note_queued_free(Mark mark) {
    if (queued_frees_.size() == kMostStreams)
      queued_frees_.erase(std::ranges::min_element(queued_frees_, {}, &Mark::call));
    raise(queued_frees_, mark);
  }

  void note_work(ThreadId thread) {
    any_work_ = true;
    ++work_since_wait_;
    for (Pending& wait : pending_) wait.work_since |= wait.thread == thread;
  }

  [[nodiscard]] bool is_within(const Frontier& work, std::span<const Mark> frontier, Mark own = {}) const {
    return std::ranges::all_of(work, [&](Mark mark) {
      return streams_.is_settled(mark) || streams_.checkpoints().reaches(frontier, own, mark);
    });
  }

  [[nodiscard]] bool has_work(const Pending& wait) const { return !is_within(wait.work, {}); }

  [[nodiscard]] bool completes(const Pending& wait, EventId event) const {
    const CallId record = streams_.record_of(event);
    if (!record) return false;
    const Mark mark{trace_.calls[record].stream, record};
    return !streams_.is_settled(mark) && holds(wait.work, mark);
  }

  // Why the call could behave differently, or measure something else, without the wait.
  [[nodiscard]] std::optional<Reason> reliance_on(const Pending& wait, CallId id, const Frontier* follows) const {
    const Call& call = trace_.calls[id];
    const bool straight_after = call.thread == wait.thread && !wait.work_since;
    const bool busy = has_work(wait);
    const auto because = [&](Purpose purpose) { return std::optional(Reason{purpose, id}); };

    if (is_own_read(trace_, sites_, id) && (busy || straight_after)) {
      return because(timer_edge_[id.index()] ? Purpose::timer : Purpose::clock_read);
    }
    if (timer_edge_[id.index()] && straight_after) return because(Purpose::timer);
    if (straight_after && !program_.sees(Sight::event_reads)) {
      if (call.kind == CallKind::record_event) return because(Purpose::unseen_event_read);
      if (call.kind == CallKind::elapsed_time) return because(Purpose::event_read);
    }
    if (straight_after && call.kind == CallKind::clock_read && sites_.origin(id).library_clock)
      return because(Purpose::library_clock);
    if (!busy) return std::nullopt;
    if (follows != nullptr && !is_within(wait.work, *follows, {call.stream, id})) return because(Purpose::other_stream);
    // NVIDIA's libraries start early whatever is ahead of them, so their kernels cannot rely on a wait.
    if (call.kind == CallKind::launch && call.has(CallFlag::early_start) && !sites_.origin(id).by_math_library)
      return because(Purpose::early_start);
    if (call.has(CallFlag::after_library_clock) && straight_after) return because(Purpose::library_clock);
    switch (call.kind) {
      case CallKind::free: return call.has(CallFlag::async) ? std::nullopt : because(Purpose::free);
      case CallKind::allocate:  // a pool gives up only memory whose free has finished
        return !call.has(CallFlag::async) && !is_within(queued_frees_, {}) ? because(Purpose::freed_memory)
                                                                           : std::nullopt;
      case CallKind::unload_code:
      case CallKind::end_context: return because(sites_.is_placed(id) ? Purpose::free : Purpose::last_wait);
      case CallKind::opaque: return because(sites_.is_placed(id) ? Purpose::opaque_call : Purpose::last_wait);
      case CallKind::host_access: return exposure_.reliance_of(id, wait.work, streams_);
      case CallKind::query_event:
      case CallKind::query_stream: return because(Purpose::query);
      case CallKind::open_range:
      case CallKind::close_range: return straight_after ? because(Purpose::range) : std::nullopt;
      case CallKind::create_thread: return call.subject ? because(Purpose::other_threads) : std::nullopt;
      case CallKind::elapsed_time: {
        const Reading& reading = trace_.readings[call.about<Reading>()];
        return completes(wait, reading.first) || completes(wait, reading.second) ? because(Purpose::event_read)
                                                                                 : std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  // A wait takes over only once it has returned. Until then, another thread still relies on the earlier one.
  [[nodiscard]] CallId read_during(CallId wait) const {
    for (const CallId id : between(wait, trace_.calls.end_id())) {
      if (trace_.calls[id].enter >= trace_.calls[wait].exit) break;
      if (is_own_read(trace_, sites_, id) || trace_.calls[id].kind == CallKind::host_access) return id;
    }
    return {};
  }

  // Where clock reads are not seen, two waits in a row may be how one timer ends and the next begins, and a wait after
  // many launches how a step is timed.
  [[nodiscard]] Purpose purpose_if_covered(const Pending& wait, CallId cover) const {
    constexpr std::size_t kLaunchesInAStep = 20;
    const Call& call = trace_.calls[cover];
    if (call.has(CallFlag::by_profiler)) return Purpose::last_wait;
    if (call.has(CallFlag::guessed)) return Purpose::unseen_target;
    const bool in_a_row =
        wait.work_before == 0 || (!wait.work_since && sites_.site(cover) == sites_.site(verdicts_[wait.verdict].wait));
    const bool like_a_timer = in_a_row || wait.work_before >= kLaunchesInAStep;
    return like_a_timer && !program_.sees(Sight::clock_reads) ? Purpose::unseen_clock : Purpose::redundant;
  }

  [[nodiscard]] bool blocked_for_nothing_seen(CallId wait) const {
    const Call& call = trace_.calls[wait];
    const Span span = span_of(call);
    return is_explicit_wait(call) && !timeline_.last_covered_by(wait) &&
           span.length() - timeline_.probe_cost().within(span) > kLongestIdleWait;
  }

  void add_wait(CallId id) {
    const std::size_t work_before = std::exchange(work_since_wait_, 0);
    const Call& call = trace_.calls[id];
    const bool blocked = blocked_for_nothing_seen(id);
    Frontier certain_work = streams_.finished_by(id);
    decide([&](const Pending& wait) -> std::optional<Reason> {
      if (verdicts_.size() - wait.verdict > kMostOpen) return Reason{Purpose::unknown_order};
      if (blocked && has_work(wait)) return wait.doubt.value_or(Reason{Purpose::blocked, id});
      if (wait.thread != call.thread || !is_within(wait.work, certain_work)) return std::nullopt;
      if (const CallId read = read_during(id)) return Reason{Purpose::clock_read, read};
      return wait.doubt.value_or(Reason{purpose_if_covered(wait, id), id});
    });
    std::optional<Frontier> work = possible_.spelled_out(possible_.finished_by(id), kMostStreams);
    const std::optional<Reason> unseen = unseen_.drained_by(call, work.value_or(Frontier()), streams_);
    if (!is_explicit_wait(call) || !sites_.origin(id).direct) return settle(std::move(certain_work));

    verdicts_.push_back({id});
    Purpose& purpose = verdicts_.back().purpose;
    if (call.result != kSuccess || call.has(CallFlag::printed)) {
      purpose = call.result != kSuccess ? Purpose::error_report : Purpose::printf_order;
    } else if (!work || (unseen && unseen->purpose == Purpose::before_window)) {
      purpose = work ? Purpose::before_window : Purpose::unknown_order;
    } else if (!any_work_ && work->empty() && !unseen) {
      // A way to start CUDA, unless recording began later than the program did. Before a window, `unseen` would say so.
      purpose = program_.sees(Sight::program_start) || trace_.starts_late() ? Purpose::idle : Purpose::unseen_work;
    } else {
      std::optional<Reason> doubt = exposure_.doubt_about(id, *work, streams_);
      if (!doubt) doubt = unseen ? unseen : blocked ? std::optional(Reason{Purpose::blocked, id}) : std::nullopt;
      pending_.push_back(
          {verdicts_.size() - 1, call.thread, std::move(*work), std::move(certain_work), doubt, work_before});
      return;
    }
    settle(std::move(certain_work));
  }

  const Program& program_;
  const Trace& trace_ = program_.trace;
  const Sites& sites_ = program_.sites;
  const Timeline& timeline_;
  StreamOrder streams_, possible_;
  HostExposure exposure_;
  UnseenWork unseen_;
  std::vector<bool> timer_edge_;
  Frontier queued_frees_;
  std::vector<Pending> pending_;
  std::vector<JudgedWait> verdicts_;
  bool any_work_ = false;
  std::size_t work_since_wait_ = 0;
};

}  // namespace

std::vector<JudgedWait> judge_waits(const Program& program, const Timeline& timeline, const std::vector<Timer>& timers,
                                    std::size_t widest, Kernels kernels) {
  return Judge(program, timeline, timers, widest, kernels).judge();
}

}  // namespace kerntime
