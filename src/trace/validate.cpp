#include "trace/validate.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace kerntime {
namespace {

// Thirty years: sums and differences of such times cannot overflow.
constexpr Time kLatest{1'000'000'000'000'000'000};

void require(bool holds, const char* otherwise) {
  if (!holds) throw Error(otherwise);
}

bool is_span(Time from, Time until) { return -kLatest <= from && from <= until && until <= kLatest; }

bool has_subject(const Trace& trace, CallId id) {
  const Call& call = trace.calls[id];
  const auto in = [&](const auto& table) { return call.subject.index() < table.size(); };
  switch (call.kind) {
    case CallKind::launch: return !call.subject || in(trace.launches);
    case CallKind::launch_graph: return in(trace.graphs);
    case CallKind::copy:
    case CallKind::memset:
    case CallKind::host_access: return in(trace.transfers);
    case CallKind::host_function_start:
      return call.about<Call>() < id && trace.calls[call.about<Call>()].kind == CallKind::host_function;
    case CallKind::record_event:
    case CallKind::await_event:
    case CallKind::wait_event:
    case CallKind::query_event: return in(trace.events);
    case CallKind::elapsed_time:
      return in(trace.readings) && trace.readings[call.about<Reading>()].first &&
             trace.readings[call.about<Reading>()].second;
    case CallKind::clock_read: return in(trace.readings);
    case CallKind::allocate: return in(trace.allocations);
    case CallKind::free: return !call.subject || in(trace.allocations);
    case CallKind::create_thread:
    case CallKind::join_thread: return !call.subject || in(trace.threads);
    case CallKind::open_range:
    case CallKind::close_range: return in(trace.ranges);
    default: return true;
  }
}

// Reports add lengths up, so their sum has the same bound as each.
template <class Rows, class Member>
void require_spans(const Rows& rows, Member from, Member until, const char* otherwise) {
  Time total{};
  for (const auto& row : rows)
    require(is_span(row.*from, row.*until) && (total += row.*until - row.*from) <= kLatest, otherwise);
}

void validate_times(const Trace& trace) {
  require_spans(trace.calls, &Call::enter, &Call::exit, "a call has impossible times");
  require_spans(trace.activities, &Activity::start, &Activity::end, "an activity has impossible times");
  require_spans(trace.migrations, &Migration::start, &Migration::end, "a migration has impossible times");
  Time sampled{};
  for (const HostSample& sample : trace.samples) {
    require(is_span(sample.time, sample.time) && is_span({}, sample.stands_for) &&
                (sampled += sample.stands_for) <= kLatest,
            "a sample has impossible times");
  }
  const auto is_edge = [](Time time) { return time == Time::max() || is_span(time, time); };
  for (const Coverage& coverage : trace.coverage)
    require(is_edge(coverage.from) && is_edge(coverage.until), "what it covers has impossible times");
  for (const Notice& notice : trace.notices)
    require(is_span(notice.time, notice.time), "a notice has an impossible time");
  for (const Reading& reading : trace.readings)
    require(is_span(reading.value / 4, reading.value / 4), "a clock has an impossible reading");  // a date fits
  for (const Prelude& prelude : trace.preludes)
    require(prelude.call && is_span(prelude.start, trace.calls[prelude.call].enter),
            "a prelude does not precede a call");
  require(std::ranges::is_sorted(trace.calls, {}, &Call::enter), "its calls are out of order");
  require(std::ranges::is_sorted(trace.activities, {}, &Activity::start), "its activities are out of order");
  require(std::ranges::is_sorted(trace.migrations, {}, &Migration::start), "its migrations are out of order");
  require(std::ranges::is_sorted(trace.samples, {}, &HostSample::time), "its samples are out of order");
}

template <class Row>
void validate_stacks(const Table<Row>& stacks) {
  Table<Row, std::uint32_t> depths;
  for (const Id<Row> id : ids(stacks)) {
    const Id<Row> caller = stacks[id].caller;
    require(!caller || caller < id, "a stack calls itself");
    depths.add(caller ? depths[caller] + 1 : 1);
    require(depths.back() <= limits::kStackDepth, "a stack is more than 4,096 frames deep");
  }
}

}  // namespace

void validate(const Trace& trace) {
  for (const Stack& stack : trace.stacks) require(static_cast<bool>(stack.frame), "a stack has no frame");
  validate_stacks(trace.stacks);
  validate_stacks(trace.sampled_stacks);
  for (const HostSample& sample : trace.samples) require(static_cast<bool>(sample.thread), "a sample has no thread");
  for (const Stream& stream : trace.streams) require(static_cast<bool>(stream.context), "a stream has no context");
  for (const Launch& launch : trace.launches) {
    require(launch.shape &&
                std::uint64_t{launch.first_argument} + launch.arguments + launch.in_structs <= trace.arguments.size(),
            "a launch has no shape, or arguments that do not exist");
  }
  for (const Graph& graph : trace.graphs) {
    require(std::uint64_t{graph.first_argument} + graph.arguments <= trace.arguments.size(),
            "a graph has arguments that do not exist");
  }
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    require(call.thread && has_subject(trace, id), "a call refers to something that does not exist");
  }
  for (const Activity& activity : trace.activities) {
    require(activity.kind != ActivityKind::kernel || activity.shape, "a kernel has no shape");
  }
  for (const GraphKernel& node : trace.graph_kernels) require(node.graph && node.shape, "a graph's kernel is unknown");
  const auto is_read = [&](CallId id) {
    return id && trace.calls[id].kind == CallKind::clock_read && trace.calls[id].stack;
  };
  for (const Subtraction& each : trace.subtractions)
    require(is_read(each.start) && is_read(each.stop), "a subtraction is not of two clock reads");
  for (const ClockUse& each : trace.clock_uses) require(is_read(each.read), "a use is not of a clock read");
  const auto is_in_stream = [&](CallId id) { return id && trace.calls[id].stream; };
  for (const Conflict& each : trace.conflicts)
    require(is_in_stream(each.first) && is_in_stream(each.second), "a conflict is not of two submissions");
  validate_times(trace);
}

}  // namespace kerntime
