// What the host might do with a wait's work that a trace cannot show. Any of it leaves the wait unjudged.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/order/stream_order.hpp"
#include "analysis/waits/waits.hpp"

namespace kerntime {

class HostExposure {
 public:
  HostExposure(const Program& program, Kernels kernels);

  // Call it on every call, in order.
  void follow(CallId id);

  [[nodiscard]] std::optional<Reason> doubt_about(CallId wait, const Frontier& work, const StreamOrder& streams) const;

  // Whether a watched host access may touch what the work uses.
  [[nodiscard]] std::optional<Reason> reliance_of(CallId access, const Frontier& work,
                                                  const StreamOrder& streams) const;

 private:
  struct Watched {
    CallId last_launch;
    std::vector<CallId> transfers;
  };
  struct Exposed {
    CallId call;
    Reason reason;
  };
  struct Life {
    CallId born, last_call;
  };

  void add_alive(ThreadId thread);
  [[nodiscard]] bool stays_on_gpu(const Call& launch) const;
  [[nodiscard]] bool hands_over_host_pointer(CallId id) const;
  [[nodiscard]] std::optional<Reason> exposure_of(const Call& call, CallId id) const;

  [[nodiscard]] bool is_watched(const Location& location) const {
    return location.allocation && watched_[location.allocation];
  }

  const Program& program_;
  const Trace& trace_ = program_.trace;
  Kernels kernels_;
  Table<Allocation, bool> watched_;
  Table<Stream, Watched> watched_work_;
  std::map<AllocationId, CallId> visible_;  // live, host-visible and not watched
  Table<Stream, Exposed> exposed_;          // each stream's latest such submission
  Table<Thread, Life> lives_;
  std::set<std::pair<Time, ThreadId>, std::greater<>> alive_;  // by the end of their last call
  CallId uploaded_pointer_;
  std::optional<Reason> everywhere_;
  Time unseen_work_until_ = Time::min();  // the end of the last GPU work whose call is not in the trace
};

}  // namespace kerntime
