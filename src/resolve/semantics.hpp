// What CUDA promises about one call. docs/rules.md gives the same in a table.
#pragma once

#include "trace/trace.hpp"

namespace kerntime {

// What has finished when a call returns.
enum class Blocking : std::uint8_t {
  never,
  maybe,         // it often waits in practice, but nothing is promised
  earlier_work,  // what its stream held before it, though its own data may still be on the way
  all_work,      // what it waits for, and itself
};

Blocking blocking_of(const Trace& trace, const Call& call);

// It took a place in a stream.
bool is_submission(const Trace& trace, const Call& call);

// A submission that keeps the GPU busy.
bool is_work(const Trace& trace, const Call& call);

inline bool is_blocking(StreamKind kind) { return kind == StreamKind::blocking || kind == StreamKind::per_thread; }

inline bool is_launch(const Call& call) { return call.kind == CallKind::launch || call.kind == CallKind::launch_graph; }

// It exists to wait.
inline bool is_explicit_wait(const Call& call) {
  return call.kind == CallKind::wait_device || call.kind == CallKind::wait_stream || call.kind == CallKind::wait_event;
}

// It does not wait, but its success shows that work has finished.
inline bool is_proof(const Call& call) {
  return call.kind == CallKind::query_stream || call.kind == CallKind::query_event ||
         call.kind == CallKind::host_function_start;
}

// An explicit wait, or a copy that promises to wait.
inline bool is_wait(const Trace& trace, const Call& call) {
  return !is_proof(call) && blocking_of(trace, call) >= Blocking::earlier_work;
}

bool is_cuda_call(const Call& call);

inline bool is_host_visible(Memory memory) { return memory == Memory::pinned || memory == Memory::managed; }

// A copy to the GPU from pageable memory. Its source is free on return, so it counts as waited for.
bool is_staged_upload(const Trace& trace, const Call& call);

}  // namespace kerntime
