#include "analysis/waits/shared_pointers.hpp"

#include <unordered_map>

#include "resolve/semantics.hpp"

namespace kerntime {

CallId first_with_shared_pointer(const Facts& facts) {
  const Trace& trace = facts.trace;
  if (trace.streams.size() < 2 || !facts.sees(Sight::whole_order)) return {};
  struct Latest {
    CallId reader, writer;
  };
  std::unordered_map<std::uint64_t, Latest> users;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!is_work(trace, call) || trace.streams[call.stream].kind == StreamKind::unknown || call.has(CallFlag::watched))
      continue;
    const auto is_unordered = [&](CallId earlier) {
      return earlier && trace.calls[earlier].stream != call.stream && !facts.order.before(earlier, id);
    };
    for (const Argument& argument : trace.possible_pointers_of(call)) {
      if (!argument.allocation || argument.access == Access::polled) continue;
      Latest& latest = users[argument.address];
      const bool may_write = argument.access != Access::read_only;
      const bool may_race = is_unordered(latest.writer) || (may_write && is_unordered(latest.reader));
      if (may_race && facts.sites.is_placed(id)) return id;
      (may_write ? latest.writer : latest.reader) = id;
    }
  }
  return {};
}

}  // namespace kerntime
