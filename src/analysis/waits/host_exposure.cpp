#include "analysis/waits/host_exposure.hpp"

#include <algorithm>

#include "resolve/semantics.hpp"

namespace kerntime {

HostExposure::HostExposure(const Program& program, Kernels kernels)
    : program_(program),
      kernels_(kernels),
      watched_(trace_.allocations.size(), program.sees(Sight::host_accesses)),
      watched_work_(trace_.streams.size()),
      exposed_(trace_.streams.size()),
      lives_(trace_.threads.size()) {
  const Trace& trace = program.trace;
  const Packages& packages = program.sites.packages();
  // Of several doubts about every wait, the last stands.
  if (packages.reads_unlogged_clock()) everywhere_ = {Purpose::unseen_clock};
  if (packages.reads_events() && !program.sees(Sight::event_reads)) everywhere_ = {Purpose::unseen_event_read};
  if (packages.hands_over()) everywhere_ = {Purpose::other_processes};
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind == CallKind::share) everywhere_ = {Purpose::other_processes, id};
    if (call.kind == CallKind::external_order) everywhere_ = {Purpose::unknown_order, id};
    if (call.kind == CallKind::create_thread && call.subject) lives_[call.about<Thread>()].born = id;
    if (call.kind == CallKind::host_access && call.has(CallFlag::for_good)) {
      if (const AllocationId memory = trace.transfers[call.about<Transfer>()].to.allocation) watched_[memory] = false;
    }
    if (is_cuda_call(call)) lives_[call.thread].last_call = id;
  }
  for (const ThreadId thread : ids(lives_)) {
    if (!lives_[thread].born) add_alive(thread);
  }
  if (!program.sees(Sight::known_entries)) everywhere_ = {Purpose::unknown_order};
  if (program.sees(Sight::program_start)) return;
  for (const Activity& activity : trace.activities) {
    if (activity.on_gpu() && !activity.call && !trace.is_left_over(activity))
      unseen_work_until_ = std::max(unseen_work_until_, activity.end);
  }
}

bool HostExposure::stays_on_gpu(const Call& launch) const {
  const auto is_on_gpu = [&](const Argument& argument) {
    return argument.allocation && !is_host_visible(trace_.allocations[argument.allocation].memory);
  };
  return launch.has(CallFlag::stays_on_gpu) ||
         (kernels_ == Kernels::as_given && std::ranges::all_of(trace_.possible_pointers_of(launch), is_on_gpu));
}

bool HostExposure::hands_over_host_pointer(CallId id) const {
  return trace_.calls[id].has(CallFlag::host_pointer) && !program_.sites.origin(id).stray_addresses;
}

void HostExposure::add_alive(ThreadId thread) {
  if (const CallId last = lives_[thread].last_call) alive_.emplace(trace_.calls[last].exit, thread);
}

void HostExposure::follow(CallId id) {
  const Call& call = trace_.calls[id];
  if (call.kind == CallKind::create_thread && call.subject) add_alive(call.about<Thread>());
  if (call.kind == CallKind::copy && hands_over_host_pointer(id)) uploaded_pointer_ = id;
  if ((call.kind == CallKind::allocate || call.kind == CallKind::free) && call.subject &&
      is_host_visible(trace_.allocations[call.about<Allocation>()].memory) && !watched_[call.about<Allocation>()]) {
    if (call.kind == CallKind::allocate) {
      if (!program_.sites.origin(id).private_buffer) visible_.try_emplace(call.about<Allocation>(), id);
    } else {
      visible_.erase(call.about<Allocation>());
    }
  }
  if (!is_submission(trace_, call)) return;
  if (const std::optional<Reason> reason = exposure_of(call, id)) exposed_[call.stream] = {id, *reason};
  if (!program_.sees(Sight::host_accesses)) return;
  if (is_launch(call) && !stays_on_gpu(call)) watched_work_[call.stream].last_launch = id;
  if (call.kind == CallKind::copy || call.kind == CallKind::memset) watched_work_[call.stream].transfers.push_back(id);
}

std::optional<Reason> HostExposure::reliance_of(CallId access, const Frontier& work, const StreamOrder& streams) const {
  const Call& call = trace_.calls[access];
  if (call.has(CallFlag::for_good)) return std::nullopt;
  const Transfer& touched = trace_.transfers[call.about<Transfer>()];
  const bool known = !call.has(CallFlag::unwatched);
  std::optional<Reason> reason;
  // The first address is known. The rest of what the access opened may have been touched unseen.
  const auto weigh = [&](const Location& end, const Call& transfer, bool conflicts) {
    if (!conflicts || !is_host_visible(end.memory)) return;
    const std::uint64_t bytes = trace_.transfers[transfer.about<Transfer>()].bytes;
    const bool opened = transfer.has(CallFlag::strided) || (end.address < touched.from.address + touched.bytes &&
                                                            touched.from.address < end.address + bytes);
    if (known && (touched.to.address - end.address < bytes || (opened && call.has(CallFlag::whole_range)))) {
      reason = {Purpose::host_access, access};
    } else if (opened && !reason) {
      reason = {Purpose::unwatched, access};
    }
  };

  for (const Mark mark : work) {
    const Watched& stream = watched_work_[mark.stream];
    if (streams.is_settled(mark)) continue;
    if (stream.last_launch && !streams.is_settled({mark.stream, stream.last_launch})) {
      return Reason{known ? Purpose::host_access : Purpose::unwatched, access};
    }
    for (auto id = std::ranges::lower_bound(stream.transfers, streams.first_unsettled(mark.stream));
         id != stream.transfers.end() && *id <= mark.call; ++id) {
      const Call& transfer = trace_.calls[*id];
      weigh(trace_.transfers[transfer.about<Transfer>()].to, transfer, true);
      weigh(trace_.transfers[transfer.about<Transfer>()].from, transfer, !known || call.has(CallFlag::writes));
    }
  }
  return reason;
}

std::optional<Reason> HostExposure::doubt_about(CallId wait, const Frontier& work, const StreamOrder& streams) const {
  if (trace_.calls[wait].has(CallFlag::guessed)) return Reason{Purpose::unseen_target};
  if (trace_.calls[wait].enter < unseen_work_until_) return Reason{Purpose::unseen_work};
  for (const Mark mark : work) {
    const Exposed& exposed = exposed_[mark.stream];
    if (exposed.call && !streams.is_settled({mark.stream, exposed.call})) return exposed.reason;
  }
  // Another thread may be told that this wait is over, and act on that however late.
  for (const auto& [end, thread] : alive_) {
    if (end <= trace_.calls[wait].enter) break;
    if (thread != trace_.calls[wait].thread) return Reason{Purpose::other_threads, lives_[thread].last_call};
  }
  if (!everywhere_ && !work.empty() && program_.visibility.cycle_reader()) return Reason{Purpose::cycle_counter};
  return everywhere_;
}

std::optional<Reason> HostExposure::exposure_of(const Call& call, CallId id) const {
  if (call.kind == CallKind::host_function) return Reason{Purpose::host_function, id};
  if (call.kind == CallKind::record_event && !program_.sees(Sight::event_reads))
    return Reason{Purpose::unseen_event_read, id};
  if (call.has(CallFlag::guessed)) return Reason{Purpose::unseen_target, id};
  if (call.kind == CallKind::copy || call.kind == CallKind::memset) {
    const Transfer& transfer = trace_.transfers[call.about<Transfer>()];
    const bool reads_host = call.kind == CallKind::copy && transfer.from.memory != Memory::device &&
                            !is_watched(transfer.from) && blocking_of(trace_, call) != Blocking::earlier_work;
    const bool writes_host = transfer.to.memory != Memory::device && !is_watched(transfer.to);
    return reads_host || writes_host ? std::optional(Reason{Purpose::host_copy, id}) : std::nullopt;
  }
  if (!is_launch(call)) return std::nullopt;
  if (call.kind == CallKind::launch_graph && trace_.graphs[call.about<Graph>()].touches_host)
    return Reason{Purpose::host_copy, id};
  if (stays_on_gpu(call)) return std::nullopt;
  // Any other kernel may touch any host-visible memory; on some systems, even malloc's.
  if (!visible_.empty()) return Reason{Purpose::host_memory, visible_.begin()->second};
  const bool strays =
      std::ranges::any_of(trace_.arguments_of(call), [](const Argument& argument) { return !argument.allocation; });
  return strays || uploaded_pointer_ || hands_over_host_pointer(id) ? std::optional(Reason{Purpose::host_memory, {}})
                                                                    : std::nullopt;
}

}  // namespace kerntime
