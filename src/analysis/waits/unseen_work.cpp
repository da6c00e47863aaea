#include "analysis/waits/unseen_work.hpp"

#include "resolve/semantics.hpp"

namespace kerntime {

UnseenWork::UnseenWork(const Trace& trace) : trace_(trace) {
  if (trace.starts_late()) source_ = {Purpose::before_window};
}

void UnseenWork::may_have_come_from(CallId call) {
  source_ = {Purpose::opaque_call, call};
  drained_contexts_.clear();
  drained_legacies_.clear();
  drained_streams_.clear();
}

std::optional<Reason> UnseenWork::drained_by(const Call& wait, const Frontier& work, const StreamOrder& streams) {
  if (!source_) return std::nullopt;
  const auto is_later = [&](CallId call) { return !source_->because || call > source_->because; };
  bool found = false;
  const auto drain = [&](StreamId stream) {
    found |= !drained_contexts_.contains(trace_.streams[stream].context) && drained_streams_.insert(stream).second;
  };
  for (const Mark mark : work) {
    if (!is_later(mark.call)) continue;
    drain(mark.stream);
    const Stream& stream = trace_.streams[mark.stream];
    if (stream.kind <= StreamKind::blocking &&
        is_work(trace_, trace_.calls[mark.call]))  // so after the legacy stream's
      found |= !drained_contexts_.contains(stream.context) && drained_legacies_.insert(stream.context).second;
  }
  if (wait.kind == CallKind::wait_device) {
    found |= drained_contexts_.insert(wait.context).second;
  } else if (wait.kind == CallKind::wait_event) {
    found |= !streams.record_of(wait.about<Event>()) && !drained_contexts_.contains(wait.context);
  } else if (wait.stream) {
    drain(wait.stream);
  }
  return found ? source_ : std::nullopt;
}

}  // namespace kerntime
