#pragma once

#include <map>
#include <unordered_map>

#include "trace/trace.hpp"

namespace kerntime {

// What each of the driver's handles and addresses stands for at one point in a trace. Each life gets its own row.
class Handles {
 public:
  explicit Handles(Trace& trace) : trace_(trace) {}

  DeviceId device(std::int32_t ordinal);
  ContextId context(std::uint64_t handle, std::int32_t device_ordinal);
  [[nodiscard]] ContextId find_context(std::uint64_t handle) const;
  [[nodiscard]] ContextId context_on(std::int32_t device_ordinal);

  void create_stream(std::uint64_t handle, ContextId context, bool non_blocking);
  StreamId stream(std::uint64_t handle, ContextId current, ThreadId thread);

  void create_event(std::uint64_t handle) { events_[handle] = trace_.events.add({handle, true}); }
  EventId event(std::uint64_t handle);

  GraphId create_graph(std::uint64_t handle, bool touches_host);
  GraphId graph(std::uint64_t handle);

  AllocationId allocate(const Allocation& allocation, Time ready);
  AllocationId free(std::uint64_t address, Time asked);
  [[nodiscard]] AllocationId allocation_at(std::uint64_t address) const;

 private:
  struct Live {
    AllocationId id;
    Time ready;
  };

  Trace& trace_;
  std::unordered_map<std::uint64_t, ContextId> contexts_;
  std::unordered_map<std::uint64_t, StreamId> streams_;
  std::map<std::tuple<ContextId, std::uint64_t, ThreadId>, StreamId> default_streams_;  // most have no thread
  std::unordered_map<std::uint64_t, EventId> events_;
  std::unordered_map<std::uint64_t, GraphId> graphs_;
  std::map<std::uint64_t, Live> allocations_;
};

}  // namespace kerntime
