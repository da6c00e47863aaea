#include "analysis/order/self_check.hpp"

#include "resolve/semantics.hpp"

namespace kerntime {

std::size_t count_order_contradictions(const Facts& facts) {
  const Trace& trace = facts.trace;
  const bool is_in_doubt = std::ranges::any_of(
      trace.calls, [](const Call& call) { return call.has(CallFlag::in_graph) || call.has(CallFlag::whole_context); });
  const std::optional<Order> certain = is_in_doubt ? std::optional(Order(trace, Ordering::certain)) : std::nullopt;
  const Order& order = certain ? *certain : facts.order;
  Table<Call, Time> all_ended(trace.calls.size(), Time::min());  // the submission, and everything ahead of it
  Table<Stream, Time> stream_ended(trace.streams.size(), Time::min());
  std::size_t contradictions = 0;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!is_submission(trace, call)) continue;
    Time ended = stream_ended[call.stream];
    order.for_each_followed(id, [&](Mark mark) { ended = std::max(ended, all_ended[mark.call]); });
    if (const std::optional<Span> gpu = facts.timeline.on_gpu(id)) {
      const CallId wait = order.waited_by(id);
      contradictions += gpu->start + kClockTolerance < ended && !call.has(CallFlag::early_start) ? 1 : 0;
      contradictions += wait && trace.calls[wait].exit + kClockTolerance < gpu->end ? 1 : 0;
      ended = std::max(ended, gpu->end);
    }
    all_ended[id] = stream_ended[call.stream] = ended;
  }
  return contradictions;
}

}  // namespace kerntime
