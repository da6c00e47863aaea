#include "runner/logs/handles.hpp"

#include "wire/log.hpp"

namespace kerntime {

DeviceId Handles::device(std::int32_t ordinal) {
  for (const DeviceId id : ids(trace_.devices)) {
    if (trace_.devices[id].ordinal == ordinal) return id;
  }
  return trace_.devices.add({.ordinal = ordinal});
}

ContextId Handles::context(std::uint64_t handle, std::int32_t device_ordinal) {
  ContextId& id = contexts_[handle];
  const DeviceId on = device(device_ordinal);
  if (!id || trace_.contexts[id].device != on) id = trace_.contexts.add({on, handle});
  return id;
}

ContextId Handles::find_context(std::uint64_t handle) const {
  const auto found = contexts_.find(handle);
  return found != contexts_.end() ? found->second : ContextId();
}

ContextId Handles::context_on(std::int32_t device_ordinal) {
  for (const ContextId id : ids(trace_.contexts)) {
    if (trace_.devices[trace_.contexts[id].device].ordinal == device_ordinal) return id;
  }
  return {};
}

void Handles::create_stream(std::uint64_t handle, ContextId context, bool non_blocking) {
  if (!context) return;
  streams_[handle] =
      trace_.streams.add({context, non_blocking ? StreamKind::non_blocking : StreamKind::blocking, handle});
}

StreamId Handles::stream(std::uint64_t handle, ContextId current, ThreadId thread) {
  if (handle == 0) return {};
  StreamKind kind = StreamKind::unknown;
  if (handle == wire::kLegacyStream) kind = StreamKind::legacy;
  if (handle == wire::kPerThreadStream) kind = StreamKind::per_thread;
  if (handle == wire::kContextStream) kind = StreamKind::non_blocking;
  StreamId& id = kind == StreamKind::unknown
                     ? streams_[handle]
                     : default_streams_[{current, handle, kind == StreamKind::per_thread ? thread : ThreadId()}];
  if (!id && current) id = trace_.streams.add({current, kind, handle});
  return id;
}

EventId Handles::event(std::uint64_t handle) {
  EventId& id = events_[handle];
  if (!id) id = trace_.events.add({handle, false});
  return id;
}

GraphId Handles::create_graph(std::uint64_t handle, bool touches_host) {
  return graphs_[handle] = trace_.graphs.add({handle, touches_host});
}

GraphId Handles::graph(std::uint64_t handle) {
  const GraphId id = graphs_[handle];
  return id ? id : create_graph(handle, true);
}

AllocationId Handles::allocate(const Allocation& allocation, Time ready) {
  // The runtime looks a variable up again at every use.
  const auto same = allocations_.find(allocation.address);
  if (same != allocations_.end() && trace_.allocations[same->second.id].bytes == allocation.bytes &&
      trace_.allocations[same->second.id].memory == allocation.memory) {
    return same->second.id;
  }
  return (allocations_[allocation.address] = {trace_.allocations.add(allocation), ready}).id;
}

AllocationId Handles::free(std::uint64_t address, Time asked) {
  const auto found = allocations_.find(address);
  // An allocation that had not returned yet is another thread's, and took over the address that this call freed.
  if (found == allocations_.end() || found->second.ready > asked) return {};
  return allocations_.extract(found).mapped().id;
}

AllocationId Handles::allocation_at(std::uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return {};
  const auto& [start, live] = *std::prev(after);
  return address - start < trace_.allocations[live.id].bytes ? live.id : AllocationId();
}

}  // namespace kerntime
