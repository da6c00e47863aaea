#include <map>

#include "analysis/account/breakdown.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// The memory is that of the end which is not the GPU's own, if there is one.
std::pair<Direction, Memory> route_of(const Transfer& transfer) {
  const Memory to = transfer.to.memory;
  const Memory from = transfer.from.memory;
  if (to == Memory::unknown || from == Memory::unknown) return {Direction::unknown, Memory::unknown};
  if (to == Memory::managed || from == Memory::managed) return {Direction::unknown, Memory::managed};
  if (to == Memory::device) return {from == Memory::device ? Direction::on_gpu : Direction::upload, from};
  return {from == Memory::device ? Direction::download : Direction::on_host, to};
}

}  // namespace

std::vector<CopySummary> summarize_copies(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::map<std::tuple<SiteId, Direction, Memory>, CopySummary> groups;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind != CallKind::copy || !is_work(trace, call)) continue;
    const Transfer& transfer = trace.transfers[call.about<Transfer>()];
    const auto [direction, memory] = route_of(transfer);
    CopySummary& copies = groups[{facts.sites.site(id), direction, memory}];
    if (copies.count++ == 0) copies = {facts.sites.place(id), direction, memory, 1, 0, Time(0)};
    const std::optional<Span> gpu = facts.timeline.on_gpu(id);
    const bool is_known = copies.bytes && !(call.has(CallFlag::strided) && transfer.bytes == 0);
    copies.bytes = is_known ? std::optional(*copies.bytes + transfer.bytes) : std::nullopt;
    copies.gpu = gpu && copies.gpu ? std::optional(*copies.gpu + gpu->length()) : std::nullopt;
  }
  std::vector<CopySummary> summaries;
  summaries.reserve(groups.size());
  for (auto& [key, copies] : groups) summaries.push_back(std::move(copies));
  return summaries;
}

}  // namespace kerntime
