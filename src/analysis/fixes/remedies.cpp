#include "analysis/fixes/remedies.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// Gives each allocation that the work may use, and whether it may write there.
void for_each_allocation(const Trace& trace, const Call& work, const auto& visit) {
  for (const Argument& each : trace.possible_pointers_of(work))
    visit(each.allocation, each.access != Access::read_only);
  if (work.kind != CallKind::copy && work.kind != CallKind::memset) return;
  const Transfer& transfer = trace.transfers[work.about<Transfer>()];
  visit(transfer.to.allocation, true);
  visit(transfer.from.allocation, false);
}

}  // namespace

// A framework's own time between launches stays in a trial, and a graph in the source would save that too. Other work
// among the launches would end each row.
Remedy as_graphs(const Facts& facts, std::span<const std::pair<CallId, CallId>> runs) {
  const Trace& trace = facts.trace;
  Remedy remedy{Remedy::Kind::graph};
  std::size_t others = 0;
  for (const auto& [first, last] : runs) {
    for (CallId id = first; id <= last; id = CallId(id.index() + 1)) {
      const Call& call = trace.calls[id];
      if (call.thread != trace.calls[first].thread || !is_submission(trace, call)) continue;
      if (facts.sites.origin(id).through_framework) return {};
      const bool joins = call.kind == CallKind::launch && call.stream == trace.calls[first].stream;
      joins ? remedy.calls.push_back(id) : void(++others);
    }
  }
  constexpr std::size_t kShortestRow = 20;
  return others * kShortestRow <= remedy.calls.size() ? remedy : Remedy();
}

// Pinning a buffer takes about as long as a copy gains.
Remedy pinned(const Trace& trace, std::vector<CallId> copies) {
  constexpr std::size_t kFewestUses = 3;
  std::set<std::uint64_t> buffers;
  for (const CallId id : copies) {
    const Transfer& copy = trace.transfers[trace.calls[id].about<Transfer>()];
    buffers.insert((copy.to.memory == Memory::pageable ? copy.to : copy.from).address);
  }
  return buffers.size() * kFewestUses <= copies.size() ? Remedy{Remedy::Kind::pin, std::move(copies)} : Remedy();
}

Remedy with_memory_kept(const Trace& trace, std::vector<CallId> calls) {
  std::erase_if(calls, [&](CallId id) { return trace.calls[id].kind != CallKind::allocate; });
  return calls.empty() ? Remedy() : Remedy{Remedy::Kind::keep_memory, std::move(calls)};
}

// The work would lose its order with the other streams, so it may share nothing that is written with any of them.
Remedy in_own_stream(const Facts& facts, CallId example) {
  const Trace& trace = facts.trace;
  Remedy remedy{Remedy::Kind::own_stream};
  std::array<std::map<AllocationId, bool>, 2> written;  // of what the site uses, and the other streams
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!is_work(trace, call)) continue;
    const bool is_own = facts.sites.site(id) == facts.sites.site(example);
    if (is_own && (blocking_of(trace, call) != Blocking::never || call.kind == CallKind::launch_graph)) return {};
    if (is_own) remedy.calls.push_back(id);
    if (is_own == (trace.streams[call.stream].kind == StreamKind::legacy))
      for_each_allocation(trace, call,
                          [&](AllocationId memory, bool writes) { written.at(is_own ? 0 : 1)[memory] |= writes; });
  }
  const bool is_shared = std::ranges::any_of(written[0], [&](const auto& own) {
    const auto other = written[1].find(own.first);
    return own.first && other != written[1].end() && (own.second || other->second);
  });
  return is_shared ? Remedy() : remedy;
}

}  // namespace kerntime
