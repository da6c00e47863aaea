#include <algorithm>
#include <ctime>
#include <utility>

#include "base/sorting.hpp"
#include "formats/profile/backward.hpp"
#include "formats/profile/profile.hpp"
#include "formats/profile/stacks.hpp"
#include "formats/profile/subjects.hpp"
#include "trace/validate.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;
using ApiCall = Profile::ApiCall;
using Work = Profile::Work;

bool is_a_wait(CallKind kind) { return kind >= CallKind::wait_device && kind <= CallKind::wait_event; }

// Times are to count from the first row. CUPTI gives a time of 0 to a record that it failed to time, and such a row is
// moved to the start: it still counts, and does not stretch the trace over decades.
void start_at_zero(Profile& profile) {
  constexpr Time kFurthest = 24h * 30;
  const Time usual = profile.calls.empty() ? profile.work[profile.work.size() / 2].start
                                           : profile.calls[profile.calls.size() / 2].start;
  const auto is_possible = [&](Time time) { return std::chrono::abs(time - usual) < kFurthest; };
  const auto each_table = [&](auto visit) {
    visit(profile.calls), visit(profile.work), visit(profile.ranges), visit(profile.operations),
        visit(profile.functions), visit(profile.numbered), visit(profile.trace.migrations);
  };
  Time first = usual;
  each_table([&](const auto& rows) {
    for (const auto& row : rows) first = is_possible(row.start) ? std::min(first, row.start) : first;
  });
  each_table([&](auto& rows) {
    for (auto& row : rows) {
      const Time shift = is_possible(row.start) ? first : row.start;
      row.start -= shift;
      row.end -= shift;
    }
  });
}

class Converter {
 public:
  explicit Converter(Profile& profile)
      : profile_(profile),
        trace_(profile.trace),
        imported_(*trace_.imported),
        stacks_(profile),
        subjects_(profile),
        threads_(trace_.threads.size()),
        entries_(trace_.texts.size()) {}

  void convert() {
    add_activities();
    add_range_edges();
    sort_runs(profile_.calls,
              [](const ApiCall& a, const ApiCall& b) { return std::tie(a.start, b.end) < std::tie(b.start, a.end); });
    trace_.calls.reserve(profile_.calls.size() + edges_.size());
    trace_.inferred.prepared.reserve(trace_.calls.capacity());
    for (const ApiCall& call : profile_.calls) add_call(call);
    add_edges_until(Time::max());
    if (imported_.profiler == Profiler::pytorch) mark_closing_wait();
  }

 private:
  struct Entry {
    EntryPoint point;
    TextId name;
  };
  struct ThreadState {
    CallId last;  // without ranges
    bool last_has_work = false, capturing = false;
    TextId last_kernel;
  };
  struct Edge {
    Time time{};
    bool opens = false;
    RangeId range;
    ThreadId thread;
  };

  void add_activities() {
    sort_runs(profile_.work, [](const Work& a, const Work& b) { return a.start < b.start; });
    trace_.activities.reserve(profile_.work.size());
    for (const Work& work : profile_.work) {
      const DeviceId device = work.stream ? trace_.contexts[trace_.streams[work.stream].context].device : DeviceId();
      const ActivityId id = trace_.activities.add({work.kind, {}, work.shape, device, work.start, work.end});
      trace_.inferred.ran_on.add(work.stream);
      if (work.correlation > 0) by_correlation_.emplace_back(work.correlation, id);
    }
    sort_runs(by_correlation_, std::less());
  }

  void add_range_edges() {
    for (const Profile::Scope& scope : profile_.ranges) {
      const RangeId range = trace_.ranges.add({trace_.frames[scope.frame].function});
      edges_.push_back({scope.start, true, range, scope.thread});
      edges_.push_back({scope.end, false, range, scope.thread});
    }
    std::ranges::sort(edges_, {}, [](const Edge& edge) { return std::tuple(edge.time, edge.opens, edge.range); });
  }

  void add_edges_until(Time time) {
    for (; next_edge_ < edges_.size() && edges_[next_edge_].time <= time; ++next_edge_) {
      const Edge& edge = edges_[next_edge_];
      Call call{.kind = edge.opens ? CallKind::open_range : CallKind::close_range,
                .thread = edge.thread,
                .enter = edge.time,
                .exit = edge.time};
      call.set_subject(edge.range);
      trace_.calls.add(call);
      trace_.inferred.prepared.add({});
    }
  }

  const Entry& entry_of(TextId name) {
    static const Entry kNameless;
    if (!name) return kNameless;
    Entry& entry = entries_[name];
    if (entry.name) return entry;
    const std::string text(trace_.text(name));  // a copy, since interning may move the texts
    entry.point = entry_point_named(text);
    entry.name = profile_.intern(std::exchange(entry.point.name, {}));
    return entry;
  }

  void find_work(const ApiCall& call, CallKind kind) {
    work_.clear();
    if (kind == CallKind::query_event || kind == CallKind::clock_read) return;  // most calls of many traces
    auto at = std::ranges::lower_bound(by_correlation_, std::pair(call.correlation, ActivityId(0)));
    for (; at != by_correlation_.end() && at->first == call.correlation; ++at) {
      // Ids repeat where traces were merged. The later call has the work, if that had not begun.
      const Activity& activity = trace_.activities[at->second];
      if (!activity.call || activity.start >= call.start) work_.push_back(&profile_.work[at->second.index()]);
    }
  }

  void take_work(CallId call) {
    for (const Work* work : work_) {
      trace_.activities[ActivityId(static_cast<std::size_t>(work - profile_.work.data()))].call = call;
    }
  }

  // A driver call inside a runtime call is part of it. Returns false if it must stand by itself all the same.
  bool joins_outer_call(const ApiCall& inner, const EntryPoint& entry) {
    ThreadState& thread = threads_[inner.thread];
    if (!entry.of_driver || !thread.last || trace_.calls[thread.last].exit < inner.end) return false;
    Call& outer = trace_.calls[thread.last];
    if (trace_.text(outer.name).starts_with("cu") && !trace_.text(outer.name).starts_with("cuda")) return false;
    if (is_a_wait(entry.kind)) return is_a_wait(outer.kind);
    if (work_.empty()) return true;
    if (outer.kind != entry.kind) return false;
    if (!std::exchange(thread.last_has_work, true)) {
      outer.flags = outer.has(CallFlag::async) ? static_cast<std::uint32_t>(CallFlag::async) : 0;
      subjects_.fill_in(outer, entry, inner.correlation, work_);
    }
    take_work(thread.last);
    return true;
  }

  void add_call(const ApiCall& row) {
    constexpr Time kNotable = 50us;
    const Entry& entry = entry_of(row.name);
    ThreadState& thread = threads_[row.thread];
    if (entry.point.capture != EntryPoint::Capture::none) {
      thread.capturing = entry.point.capture == EntryPoint::Capture::begins;
    }
    find_work(row, entry.point.kind);
    if (joins_outer_call(row, entry.point)) return;
    if (entry.point.kind == CallKind::other && work_.empty() && row.end - row.start < kNotable) return;

    Call call{.kind = entry.point.kind, .thread = row.thread, .name = entry.name, .enter = row.start, .exit = row.end};
    // A query whose answer is unknown proves nothing.
    const bool is_query = call.kind == CallKind::query_event || call.kind == CallKind::query_stream;
    call.result = row.result >= 0 ? static_cast<Result>(row.result) : is_query ? kNotReady : kSuccess;
    if (entry.point.async) call.set(CallFlag::async);
    const bool submits = call.kind >= CallKind::launch && call.kind <= CallKind::await_event;
    if (thread.capturing && submits && work_.empty()) call.set(CallFlag::captured);
    stacks_.move_to(row);
    if (call.kind == CallKind::clock_read) {
      add_reading(call);
    } else {
      subjects_.fill_in(call, entry.point, row.correlation, work_);
    }
    if (const ShapeId shape = trace_.shape_of(call)) thread.last_kernel = trace_.shapes[shape].kernel;
    const bool goes_by_kernel = call.kind == CallKind::launch || call.kind == CallKind::wait_stream;
    call.stack = stacks_.stack(entry.name, goes_by_kernel ? thread.last_kernel : TextId());

    add_edges_until(row.start);
    const Time free_from = thread.last ? trace_.calls[thread.last].exit : Time(0);
    trace_.inferred.prepared.add(row.start - std::clamp(stacks_.operator_start().value_or(row.start),
                                                        std::min(free_from, row.start), row.start));
    take_work(thread.last = trace_.calls.add(call));
    thread.last_has_work = !work_.empty();
  }

  void add_reading(Call& call) {
    const std::string_view name = trace_.text(call.name);
    const bool is_wall = name.starts_with("time.time") || name.starts_with("datetime");
    call.set_subject(trace_.readings.add({.value = call.enter, .clock = is_wall ? CLOCK_REALTIME : CLOCK_MONOTONIC}));
    imported_.read_scopes.resize(trace_.readings.size());
    imported_.read_scopes.back() = stacks_.read_scope();
  }

  // PyTorch's profiler waits for the device before it stops.
  void mark_closing_wait() {
    const auto call = std::find_if(trace_.calls.rbegin(), trace_.calls.rend(), [](const Call& each) {
      return each.kind == CallKind::wait_device || (each.kind >= CallKind::launch && each.kind <= CallKind::memset);
    });
    if (call == trace_.calls.rend() || call->kind != CallKind::wait_device) return;
    call->set(CallFlag::by_profiler);
    // A stack of its own keeps it apart from the program's waits.
    const FrameId entry = profile_.frame({.language = Language::entry, .function = call->name, .line = 1});
    call->stack = profile_.stack(entry, trace_.stacks[call->stack].caller);
  }

  Profile& profile_;
  Trace& trace_;
  Imported& imported_;
  StackBuilder stacks_;
  Subjects subjects_;
  Table<Thread, ThreadState> threads_;
  Table<Text, Entry> entries_;
  std::vector<std::pair<std::int64_t, ActivityId>> by_correlation_;
  std::vector<Edge> edges_;
  std::size_t next_edge_ = 0;
  std::vector<const Work*> work_;  // of the call in hand
};

void add_coverage(Profile& profile) {
  Trace& trace = profile.trace;
  trace.coverage.add({Aspect::calls});
  if (!profile.functions.empty()) trace.coverage.add({Aspect::clock_reads});
  const bool has_kernels = std::ranges::count(trace.activities, ActivityKind::kernel, &Activity::kind) != 0;
  if (has_kernels || std::ranges::count(trace.calls, CallKind::launch, &Call::kind) == 0) {
    trace.coverage.add({Aspect::gpu_work});
  } else {
    trace.notices.add(
        {.kind = NoticeKind::gpu_records_absent,
         .text = profile.intern("the trace has launches but no kernels, as when counters are collected")});
  }
}

}  // namespace

void add_process(Profile& profile, Recording& recording) {
  if (profile.calls.empty() && profile.work.empty()) return;
  start_at_zero(profile);
  std::ranges::stable_sort(profile.trace.migrations, {}, &Migration::start);
  Converter(profile).convert();
  link_backward_calls(profile);
  add_coverage(profile);
  validate(profile.trace);
  const bool used_gpu = std::ranges::any_of(profile.trace.activities, &Activity::on_gpu) ||
                        std::ranges::any_of(profile.trace.calls, &Call::is_from_cuda);
  if (used_gpu) recording.processes.push_back(std::move(profile.trace));
}

}  // namespace kerntime
