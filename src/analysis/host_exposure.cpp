#include "analysis/host_exposure.hpp"

#include "analysis/semantics.hpp"
#include "trace/names.hpp"

namespace kerntime {

HostExposure::HostExposure(const Trace& trace)
    : trace_(trace), exposed_(trace.streams.size()), lives_(trace.threads.size()) {
  for (const Module& module : trace.modules) {
    if (starts_with_any(file_name(trace.text(module.path)), {"libmpi", "libnvshmem", "libucp"}))
      everywhere_ = {Purpose::other_processes};
  }
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind == CallKind::share) everywhere_ = {Purpose::other_processes, id};
    if (call.kind == CallKind::external_order) everywhere_ = {Purpose::unknown_order, id};
    if (call.kind == CallKind::create_thread && call.subject) lives_[call.about<Thread>()].born = id;
    if (is_cuda_call(call)) lives_[call.thread].last_call = id;
  }
  if (trace.notice(NoticeKind::missed_entry) != nullptr) everywhere_ = {Purpose::unknown_order};
}

void HostExposure::follow(CallId id) {
  const Call& call = trace_.calls[id];
  if ((call.kind == CallKind::allocate || call.kind == CallKind::free) && call.subject &&
      is_host_visible(trace_.allocations[call.about<Allocation>()].memory)) {
    if (call.kind == CallKind::allocate) {
      visible_.try_emplace(call.about<Allocation>(), id);
    } else {
      visible_.erase(call.about<Allocation>());
    }
  }
  if (!is_submission(trace_, call)) return;
  if (const std::optional<Reason> reason = exposure_of(call, id)) exposed_[call.stream] = {id, *reason};
}

std::optional<Reason> HostExposure::doubt_about(CallId wait, const Frontier& work, const StreamOrder& streams) const {
  for (const Mark mark : work) {
    const Exposed& exposed = exposed_[mark.stream];
    if (exposed.call && !streams.is_settled({mark.stream, exposed.call})) return exposed.reason;
  }
  // Another thread may be told that this wait is over, and act on that however late.
  for (const ThreadId thread : ids(lives_)) {
    const Life& life = lives_[thread];
    if (thread != trace_.calls[wait].thread && life.last_call &&
        trace_.calls[life.last_call].exit > trace_.calls[wait].enter && (!life.born || life.born < wait)) {
      return Reason{Purpose::other_threads, life.last_call};
    }
  }
  return everywhere_;
}

std::optional<Reason> HostExposure::exposure_of(const Call& call, CallId id) const {
  if (call.kind == CallKind::host_function) return Reason{Purpose::host_function, id};
  if (call.kind == CallKind::copy || call.kind == CallKind::memset) {
    const Transfer& transfer = trace_.transfers[call.about<Transfer>()];
    const bool reads_host = call.kind == CallKind::copy && transfer.from.memory != Memory::device &&
                            blocking_of(trace_, call) != Blocking::earlier_work;
    return reads_host || transfer.to.memory != Memory::device ? std::optional(Reason{Purpose::host_copy, id})
                                                              : std::nullopt;
  }
  if (!is_launch(call)) return std::nullopt;
  if (call.kind == CallKind::launch_graph && trace_.graphs[call.about<Graph>()].touches_host)
    return Reason{Purpose::host_copy, id};
  // A kernel's accesses are not visible, so it may touch any host-visible memory; on some systems, even malloc's.
  if (!visible_.empty()) return Reason{Purpose::host_memory, visible_.begin()->second};
  const bool strays =
      std::ranges::any_of(trace_.arguments_of(call), [](const Argument& argument) { return !argument.allocation; });
  return strays ? std::optional(Reason{Purpose::host_memory, {}}) : std::nullopt;
}

}  // namespace kerntime
