#include "trace/copy_times.hpp"

#include <algorithm>

#include "base/sorting.hpp"

namespace kerntime {
namespace {

bool is_within_host(const Trace& trace, const Call& copy) {
  const Transfer& transfer = trace.transfers[copy.about<Transfer>()];
  return is_on_host(transfer.to.memory) && is_on_host(transfer.from.memory);
}

}  // namespace

void mend_copy_times(Trace& trace) {
  Table<Stream, Activity*> last_copy(trace.streams.size());
  bool moved = false;
  for (Activity& activity : trace.activities) {
    if (!activity.call || !activity.on_gpu()) continue;
    const Call& call = trace.calls[activity.call];
    if (!call.stream || !call.subject) continue;
    Activity*& copy = last_copy[call.stream];
    if (call.kind == CallKind::copy && is_within_host(trace, call)) {
      activity.start = activity.end;
      moved = true;
    } else if (call.kind == CallKind::copy) {
      copy = &activity;
    } else if (call.kind == CallKind::launch_graph && copy != nullptr && copy->call < activity.call) {
      copy->end = std::min(copy->end, activity.start);
    }
  }
  if (moved) sort_runs(trace.activities, [](const Activity& a, const Activity& b) { return a.start < b.start; });
}

}  // namespace kerntime
