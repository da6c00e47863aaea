#include "analysis/order/stream_order.hpp"

#include <algorithm>
#include <utility>

#include "resolve/semantics.hpp"

namespace kerntime {

StreamOrder::StreamOrder(const Trace& trace, Ordering ordering, std::size_t widest)
    : trace_(trace),
      ordering_(ordering),
      widest_(widest),
      checkpoints_(trace.streams.size()),
      lanes_(trace.streams.size()),
      contexts_(trace.contexts.size()),
      events_(trace.events.size()),
      graphs_(trace.graphs.size()),
      owners_(trace.allocations.size()) {
  for (const StreamId id : ids(trace.streams)) {
    if (trace.streams[id].kind == StreamKind::legacy) contexts_[trace.streams[id].context].legacy = id;
  }
  if (trace.contexts.size() < 2) return;
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::allocate) owners_[call.about<Allocation>()] = call.context;
  }
}

void StreamOrder::join(Frontier& into, std::span<const Mark> from, StreamId except) const {
  for (const Mark mark : from) {
    if (mark.stream != except && !is_settled(mark)) raise(into, mark);
  }
}

void StreamOrder::join_lanes(Frontier& into, std::span<const StreamId> streams, StreamId except) const {
  const std::size_t before = into.size();
  for (const StreamId stream : streams) {
    const Lane& lane = lanes_[stream];
    if (stream == except || !lane.last || is_settled({stream, lane.last})) continue;
    into.push_back({stream, lane.last});
    std::ranges::copy_if(lane.others, std::back_inserter(into),
                         [&](Mark mark) { return mark.stream != except && !is_settled(mark); });
  }
  if (into.size() != before) normalise(into);
}

void StreamOrder::drop_settled(std::vector<StreamId>& streams, bool Lane::*listed) {
  std::erase_if(streams, [&](StreamId stream) {
    lanes_[stream].*listed = !is_settled({stream, lanes_[stream].last});
    return !(lanes_[stream].*listed);
  });
}

void StreamOrder::join_context(Frontier& into, ContextId context, StreamId except) {
  drop_settled(contexts_[context].busy, &Lane::busy);
  join_lanes(into, contexts_[context].busy, except);
}

Frontier StreamOrder::frontier_of(StreamId stream) const {
  Frontier frontier;
  join_lanes(frontier, {&stream, 1});
  return frontier;
}

// Null if the call orders nothing. A graph's wait node holds back only the nodes after it, which may be none.
const Frontier* StreamOrder::awaited_by(const Call& call) const {
  const Recorded& event = events_[call.about<Event>()];
  if (ordering_ == Ordering::certain && (call.has(CallFlag::in_graph) || call.has(CallFlag::whole_context)))
    return nullptr;
  return event.record && (!event.captured || ordering_ == Ordering::possible) ? &event.frontier : nullptr;
}

// The driver orders only what has something to do. It may put off a blocking stream's events until real work comes, so
// a wait for that stream can return without the legacy stream's work.
StreamOrder::Part StreamOrder::part_of(const Call& call) const {
  if (ordering_ == Ordering::possible) return Part::full;
  const bool is_void = call.kind == CallKind::allocate ||
                       (call.kind == CallKind::launch_graph && trace_.graphs[call.about<Graph>()].empty) ||
                       (call.kind == CallKind::await_event && awaited_by(call) == nullptr) ||
                       (ordering_ == Ordering::certain && call.has(CallFlag::in_graph));
  if (is_void) return Part::none;
  return call.kind == CallKind::record_event || call.kind == CallKind::await_event ? Part::for_itself : Part::full;
}

// Legacy-stream work follows the earlier work of every blocking stream, whose later work follows it.
void StreamOrder::follow_implicit_order(const Call& call, Part part) {
  const Stream& stream = trace_.streams[call.stream];
  ContextLanes& context = contexts_[stream.context];
  Lane& lane = lanes_[call.stream];
  if (stream.kind == StreamKind::legacy && part != Part::none) {
    join_lanes(lane.others, context.after_legacy, call.stream);
    for (const StreamId other : context.after_legacy) lanes_[other].after_legacy = false;
    context.after_legacy.clear();
  } else if (is_blocking(stream.kind)) {
    if (part == Part::full && context.legacy &&
        std::exchange(lane.legacy_seen, lanes_[context.legacy].last) != lanes_[context.legacy].last) {
      join_lanes(lane.others, {&context.legacy, 1}, call.stream);
    }
    if ((part != Part::none || ordering_ != Ordering::certain) && !std::exchange(lane.after_legacy, true))
      context.after_legacy.push_back(call.stream);
  }
  if (std::exchange(lane.barrier_seen, context.barrier_call) != context.barrier_call)
    join(lane.others, context.barrier, call.stream);
}

// A plain peer copy is documented as ordered against all work on the current, the source and the destination device.
// Within one device it was measured not to be.
std::vector<ContextId> StreamOrder::contexts_held_by(const Call& call) const {
  if (call.kind != CallKind::copy || !call.has(CallFlag::whole_context) || ordering_ == Ordering::certain) return {};
  std::vector<ContextId> involved = {trace_.streams[call.stream].context};
  const Transfer& transfer = trace_.transfers[call.about<Transfer>()];
  for (const AllocationId allocation : {transfer.to.allocation, transfer.from.allocation}) {
    if (allocation && owners_[allocation] && owners_[allocation] != involved.front())
      involved.push_back(owners_[allocation]);
  }
  if (involved.size() == 1 && ordering_ == Ordering::expected) involved.clear();
  return involved;
}

void StreamOrder::follow_explicit_order(const Call& call, CallId id) {
  Frontier& others = lanes_[call.stream].others;
  const ContextId context = trace_.streams[call.stream].context;
  if (const Frontier* awaited = call.kind == CallKind::await_event ? awaited_by(call) : nullptr) {
    join(others, *awaited, call.stream);
    if (!call.has(CallFlag::whole_context)) return;
    contexts_[context].barrier_call = id;
    std::erase_if(contexts_[context].barrier, [&](Mark mark) { return is_settled(mark); });
    join(contexts_[context].barrier, *awaited);
  } else if (call.kind == CallKind::record_event && call.has(CallFlag::whole_context)) {
    join_context(others, context, call.stream);
  } else if (call.kind == CallKind::launch_graph && part_of(call) == Part::full) {
    join(others, graphs_[call.about<Graph>()], call.stream);  // launches of one executable graph run in order
  }
  for (const ContextId held : contexts_held_by(call)) join_context(others, held, call.stream);
}

// Leaves the submission's frontier wherever later calls look for it.
void StreamOrder::publish(const Call& call, CallId id, const Frontier& follows) {
  const auto through = [&](Frontier& frontier, CallId last) {
    frontier = follows;
    if (last) raise(frontier, {call.stream, last});
  };
  if (call.kind == CallKind::record_event) {
    Recorded& event = events_[call.about<Event>()];
    through(event.frontier, event.record = id);
    event.captured = false;
    // A node or a launch attribute records its event before the rest of the work has ended.
    if (ordering_ == Ordering::certain && call.has(CallFlag::in_graph)) event.frontier.clear();
  } else if (call.kind == CallKind::launch_graph) {
    through(graphs_[call.about<Graph>()], id);
  } else if (call.kind == CallKind::host_function) {
    through(host_functions_[id], lanes_[call.stream].before_last);
  }
  for (const ContextId held : contexts_held_by(call)) {
    contexts_[held].barrier_call = id;
    through(with_legacy_, id);
    std::erase_if(contexts_[held].barrier, [&](Mark mark) { return is_settled(mark); });
    join(contexts_[held].barrier, with_legacy_);
  }
}

const Frontier* StreamOrder::follow(CallId id) {
  const Call& call = trace_.calls[id];
  if (call.kind == CallKind::record_event && call.has(CallFlag::captured)) events_[call.about<Event>()].captured = true;
  if (!is_submission(trace_, call)) return nullptr;

  Lane& lane = lanes_[call.stream];
  const Stream& stream = trace_.streams[call.stream];
  ContextLanes& context = contexts_[stream.context];
  const Part part = part_of(call);
  std::erase_if(lane.others, [&](Mark mark) { return is_settled(mark); });
  follow_implicit_order(call, part);
  follow_explicit_order(call, id);
  if (!std::exchange(lane.busy, true)) context.busy.push_back(call.stream);
  lane.before_last = std::exchange(lane.last, id);
  // These two can finish what is ahead of them and not themselves, so their own mark cannot stand for that.
  const bool is_passed = call.kind == CallKind::host_function || blocking_of(trace_, call) == Blocking::earlier_work;
  if (lane.others.size() > widest_ && !is_passed) checkpoints_.add({call.stream, id}, std::exchange(lane.others, {}));

  const Frontier* follows = &lane.others;
  if (part == Part::for_itself && is_blocking(stream.kind) && context.legacy) {
    join_lanes(with_legacy_ = lane.others, {&context.legacy, 1}, call.stream);
    follows = &with_legacy_;
  }
  publish(call, id, *follows);
  return follows;
}

Frontier StreamOrder::finished_by(CallId id) {
  const Call& call = trace_.calls[id];
  const Blocking blocking = blocking_of(trace_, call);
  Frontier finished;
  if (call.kind == CallKind::wait_device || call.kind == CallKind::end_context) {
    if (call.context && blocking != Blocking::never) join_context(finished, call.context);
  } else if (blocking < Blocking::earlier_work) {
    return finished;
  } else if (call.kind == CallKind::wait_event || call.kind == CallKind::query_event) {
    join(finished, events_[call.about<Event>()].frontier);
  } else if (call.kind == CallKind::host_function_start) {
    if (const auto submitted = host_functions_.extract(call.about<Call>())) join(finished, submitted.mapped());
  } else if (call.stream && blocking == Blocking::earlier_work && lanes_[call.stream].last == id) {
    const Lane& lane = lanes_[call.stream];
    join(finished, lane.others);
    if (lane.before_last) join(finished, std::array{Mark{call.stream, lane.before_last}});
  } else if (call.stream) {
    finished = frontier_of(call.stream);
    const Stream& stream = trace_.streams[call.stream];
    if (stream.kind != StreamKind::legacy) return finished;
    drop_settled(contexts_[stream.context].after_legacy, &Lane::after_legacy);
    join_lanes(finished, contexts_[stream.context].after_legacy);
  }
  return finished;
}

std::optional<Frontier> StreamOrder::spelled_out(Frontier frontier, std::size_t most) const {
  std::erase_if(frontier, [&](Mark mark) { return is_settled(mark); });
  std::unordered_map<StreamId, CallId> opened_until;
  const std::size_t given = frontier.size();
  for (std::size_t at = 0; at < frontier.size(); ++at) {
    const Mark mark = frontier[at];
    const auto opened = opened_until.find(mark.stream);
    const auto found =
        checkpoints_.between(opened != opened_until.end() ? opened->second : first_unsettled(mark.stream), mark);
    if (!found.empty()) opened_until[mark.stream] = mark.call.next();
    for (const Checkpoints::Checkpoint& checkpoint : found) {
      std::ranges::copy_if(checkpoint.follows, std::back_inserter(frontier), [&](Mark m) { return !is_settled(m); });
      if (frontier.size() > most) return std::nullopt;
    }
  }
  if (frontier.size() > most) return std::nullopt;
  if (frontier.size() != given) normalise(frontier);
  return frontier;
}

Frontier StreamOrder::settle(Frontier frontier) {
  frontier = spelled_out(std::move(frontier), SIZE_MAX).value_or(Frontier());
  settle_only(frontier);
  return frontier;
}

void StreamOrder::settle_only(const Frontier& frontier) {
  for (const Mark mark : frontier)
    lanes_[mark.stream].settled = std::max(lanes_[mark.stream].settled, mark.call.next());
}

}  // namespace kerntime
