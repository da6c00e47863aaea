#include "analysis/order/timeline.hpp"

#include <algorithm>
#include <unordered_map>

#include "resolve/semantics.hpp"

namespace kerntime {

Timeline::Timeline(const Trace& trace, const Sites& sites, const Order& order)
    : nodes_(trace.calls.size()), first_(trace.threads.size()) {
  for (const Activity& activity : trace.activities) {
    const Span span{activity.start, activity.end};
    if (activity.kind == ActivityKind::probe_cost && !activity.is_return_path()) probe_cost_.add(span);
    if (activity.on_gpu()) gpu_busy_.add(span);
    if (activity.on_gpu() && activity.call) {
      Span& gpu = nodes_[activity.call].gpu;
      gpu = {std::min(gpu.start, span.start), std::max(gpu.end, span.end)};
    }
  }
  for (const Migration& each : trace.migrations) {
    migrating_.add({each.start, each.end});
    if (each.kind == MigrationKind::faults) page_faults_.add({each.start, each.end});
  }
  for (const Coverage& coverage : trace.coverage) {
    if (coverage.aspect == Aspect::gpu_work) recorded_ = {Time::min(), coverage.until};  // it starts before CUDA does
  }
  if (trace.window() != nullptr) recorded_.start = trace.window()->from;
  if (trace.notice(NoticeKind::gpu_records_dropped) != nullptr) recorded_.end = Time::min();

  Table<Thread, CallId> last(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    (last[call.thread] ? nodes_[last[call.thread]].next : first_[call.thread]) = id;
    last[call.thread] = id;
    if (!is_work(trace, call)) continue;
    // From the first kernel whose record was lost, a busy GPU would look idle.
    if (call.kind == CallKind::launch && !on_gpu(id)) recorded_.end = std::min(recorded_.end, call.enter);
    if (const CallId wait = order.waited_by(id); wait && wait != id) {
      CallId& latest = nodes_[wait].last_covered;
      if (!latest || nodes_[id].gpu.end >= nodes_[latest].gpu.end) latest = id;
    }
  }
  follow_ranges(trace);
  find_start_up(trace, sites);
}

void Timeline::follow_ranges(const Trace& trace) {
  if (trace.ranges.empty()) return;
  Table<Thread, std::vector<RangeId>> open(trace.threads.size());
  std::vector<bool> closed(trace.ranges.size());
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::open_range) {
      open[call.thread].push_back(call.about<Range>());
    } else if (call.kind == CallKind::close_range) {
      closed[call.about<Range>().index()] = true;
    }
    while (!open[call.thread].empty() && closed[open[call.thread].back().index()]) open[call.thread].pop_back();
    ranges_.add(open[call.thread].empty() ? TextId() : trace.ranges[open[call.thread].back()].name);
  }
}

void Timeline::find_start_up(const Trace& trace, const Sites& sites) {
  Spans loading;
  for (const Activity& activity : trace.activities) {
    if (activity.kind == ActivityKind::loading) loading.add({activity.start, activity.end});
  }
  std::unordered_map<CallId, Time> preludes;
  for (const Prelude& prelude : trace.preludes) preludes[prelude.call] = prelude.start;
  Table<Thread, Time> last_prepared(trace.threads.size(), Time::min());
  std::vector<Span> spans;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    // A launch that loads its kernel is slow from end to end, not only while CUPTI calls it loading.
    const bool loads = call.kind == CallKind::launch && loading.within(span_of(call)) > Time(0);
    if (loads || call.kind == CallKind::start_up || call.kind == CallKind::load_code) spans.push_back(span_of(call));
    // So is a question about a kernel, such as CUB asks before a launch. It is not recorded, and follows the look-up.
    if (call.kind == CallKind::load_code && next(id)) {
      const Time next_call = trace.calls[next(id)].enter;
      if (const Time start = loading.first_from(call.exit).value_or(next_call); start < next_call)
        spans.push_back({call.exit, start + loading.within({start, next_call})});
    }
    if (sites.origin(id).preparing) {
      CallId after = next(id);
      while (after && !trace.calls[after].stack) after = next(after);  // a compiler's ranges and threads
      spans.push_back({call.enter, after && sites.origin(after).preparing ? trace.calls[after].enter : call.exit});
      last_prepared[call.thread] = call.enter;
    }
    // What a library did before a call was compiling, if it led to new code or a compiler called CUDA meanwhile.
    if (const auto prelude = preludes.find(id);
        prelude != preludes.end() &&
        (call.kind == CallKind::load_code || last_prepared[call.thread] >= prelude->second))
      spans.push_back({prelude->second, call.enter});
    if (sites.origin(id).starts_library) {
      const bool goes_on = next(id) && sites.site(next(id)) == sites.site(id);
      spans.push_back({call.enter, goes_on ? trace.calls[next(id)].enter : call.exit});
    }
  }
  start_up_ =
      united(std::move(spans)).without(probe_cost_).without(gpu_busy_);  // loading may wait for a running kernel
}

std::optional<Span> Timeline::on_gpu(CallId call) const {
  const Span& gpu = nodes_[call].gpu;
  return gpu.start <= gpu.end ? std::optional(gpu) : std::nullopt;
}

Time Timeline::idle(Span span) const {
  return std::max(span.length() - gpu_busy_.within(span) - probe_cost_.within(span), Time(0));
}

}  // namespace kerntime
