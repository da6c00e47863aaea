// What the host might do with a wait's work that a trace cannot show. Any of it leaves the wait unjudged.
#pragma once

#include <map>
#include <optional>

#include "analysis/stream_order.hpp"
#include "analysis/waits.hpp"

namespace kerntime {

struct Reason {
  Purpose purpose = Purpose::last_wait;
  CallId because;
};

class HostExposure {
 public:
  explicit HostExposure(const Trace& trace);

  // Call it on every call, in order.
  void follow(CallId id);

  [[nodiscard]] std::optional<Reason> doubt_about(CallId wait, const Frontier& work, const StreamOrder& streams) const;

 private:
  struct Exposed {
    CallId call;
    Reason reason;
  };
  struct Life {
    CallId born, last_call;
  };

  [[nodiscard]] std::optional<Reason> exposure_of(const Call& call, CallId id) const;

  const Trace& trace_;
  std::map<AllocationId, CallId> visible_;
  Table<Stream, Exposed> exposed_;  // each stream's latest such submission
  Table<Thread, Life> lives_;
  std::optional<Reason> everywhere_;
};

}  // namespace kerntime
