#include "resolve/semantics.hpp"

#include "base/cuda_errors.hpp"

namespace kerntime {
namespace {

Blocking blocking_of_copy(const Call& call, Memory to, Memory from) {
  if (call.has(CallFlag::async)) {
    const bool staged = to <= Memory::pageable || from <= Memory::pageable;
    return staged || (is_on_host(to) && is_on_host(from)) ? Blocking::maybe : Blocking::never;
  }
  if (is_on_host(to) || from == Memory::pinned) return Blocking::all_work;
  if (from == Memory::pageable) return Blocking::earlier_work;
  return to == Memory::device && from == Memory::device ? Blocking::never : Blocking::maybe;
}

Blocking blocking_of_memset(const Call& call, Memory to) {
  if (call.has(CallFlag::async) || to == Memory::device) return Blocking::never;
  return to == Memory::pinned ? Blocking::all_work : Blocking::maybe;
}

bool moves_nothing(const Trace& trace, const Call& call) {
  return trace.transfers[call.about<Transfer>()].bytes == 0 && !call.has(CallFlag::strided);
}

}  // namespace

Blocking blocking_of(const Trace& trace, const Call& call) {
  if (is_launch(call)) return Blocking::never;  // first, since most calls are
  // After a kernel has crashed, a wait fails, but nothing is running any more.
  const bool succeeded = call.result == kSuccess || is_kernel_fault(call.result);
  if (!succeeded || call.has(CallFlag::captured) || call.has(CallFlag::unfinished)) return Blocking::never;
  if (is_explicit_wait(call) || is_proof(call)) return Blocking::all_work;
  switch (call.kind) {
    case CallKind::copy:
    case CallKind::memset: {
      if (moves_nothing(trace, call)) return Blocking::never;
      const Transfer& transfer = trace.transfers[call.about<Transfer>()];
      return call.kind == CallKind::copy ? blocking_of_copy(call, transfer.to.memory, transfer.from.memory)
                                         : blocking_of_memset(call, transfer.to.memory);
    }
    case CallKind::allocate:
      return is_host_visible(trace.allocations[call.about<Allocation>()].memory) ? Blocking::maybe : Blocking::never;
    case CallKind::free: return call.has(CallFlag::async) ? Blocking::never : Blocking::maybe;
    case CallKind::opaque:
    case CallKind::unload_code:
    case CallKind::end_context: return Blocking::maybe;
    default: return Blocking::never;
  }
}

bool is_submission(const Trace& trace, const Call& call) {
  if (!call.stream || call.result != kSuccess || call.has(CallFlag::captured)) return false;
  switch (call.kind) {
    case CallKind::copy:
    case CallKind::memset: return !moves_nothing(trace, call);
    case CallKind::launch:
    case CallKind::launch_graph:
    case CallKind::prefetch:
    case CallKind::host_function:
    case CallKind::record_event:
    case CallKind::await_event:
    case CallKind::allocate:
    case CallKind::free:
    case CallKind::external_order: return true;
    default: return false;
  }
}

bool is_work(const Trace& trace, const Call& call) {
  const bool kind = is_launch(call) || call.kind == CallKind::copy || call.kind == CallKind::memset ||
                    call.kind == CallKind::prefetch;
  return kind && is_submission(trace, call);
}

bool is_cuda_call(const Call& call) {
  return call.is_from_cuda() && call.kind != CallKind::host_function_start && !call.has(CallFlag::in_graph);
}

bool is_staged_upload(const Trace& trace, const Call& call) {
  return call.kind == CallKind::copy && trace.transfers[call.about<Transfer>()].from.memory == Memory::pageable;
}

}  // namespace kerntime
