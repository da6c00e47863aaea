// Work that the trace does not show: from before a window, or from a call that kerntime has no model of. It may be in
// any stream, until the device or that stream has been waited for.
#pragma once

#include <optional>
#include <set>

#include "analysis/order/stream_order.hpp"
#include "analysis/waits/waits.hpp"

namespace kerntime {

class UnseenWork {
 public:
  explicit UnseenWork(const Trace& trace);

  void may_have_come_from(CallId call);

  // Why the wait, which covers `work`, may be for it. The wait is taken to stay.
  std::optional<Reason> drained_by(const Call& wait, const Frontier& work, const StreamOrder& streams);

 private:
  const Trace& trace_;
  std::optional<Reason> source_;
  std::set<ContextId> drained_contexts_, drained_legacies_;
  std::set<StreamId> drained_streams_;
};

}  // namespace kerntime
