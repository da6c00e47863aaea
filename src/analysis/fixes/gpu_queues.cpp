#include "analysis/fixes/gpu_queues.hpp"

#include <algorithm>

namespace kerntime {

GpuQueues::GpuQueues(const Trace& trace)
    : trace_(trace),
      streams_(trace.streams.size(), Time::min()),
      contexts_(trace.contexts.size()),
      events_(trace.events.size(), Time::min()) {}

Time GpuQueues::ready_for(const Call& submission) const {
  const Stream& stream = trace_.streams[submission.stream];
  const ContextEnds& context = contexts_[stream.context];
  Time ready = streams_[submission.stream];
  if (stream.kind <= StreamKind::blocking)
    ready = std::max(ready, stream.kind == StreamKind::legacy ? context.blocking : context.legacy);
  if (submission.kind == CallKind::record_event && submission.has(CallFlag::whole_context)) return context.all;
  return submission.kind == CallKind::await_event ? std::max(ready, events_[submission.about<Event>()]) : ready;
}

void GpuQueues::submit(const Call& submission, Time end) {
  const Stream& stream = trace_.streams[submission.stream];
  ContextEnds& context = contexts_[stream.context];
  streams_[submission.stream] = end;
  context.all = std::max(context.all, end);
  if (stream.kind == StreamKind::legacy) context.legacy = end;
  if (stream.kind <= StreamKind::blocking) context.blocking = std::max(context.blocking, end);
  if (submission.kind == CallKind::record_event) events_[submission.about<Event>()] = end;
}

Time GpuQueues::awaited_by(const Call& call) const {
  if (call.kind == CallKind::wait_event || call.kind == CallKind::query_event) return events_[call.about<Event>()];
  if (!call.stream) return call.context ? contexts_[call.context].all : Time::min();
  return trace_.streams[call.stream].kind == StreamKind::legacy ? ready_for(call) : streams_[call.stream];
}

}  // namespace kerntime
