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

// Pages that move while a kernel runs are taken to move for it.
void add_migrations(const Facts& facts, std::vector<CopySummary>& summaries) {
  const Trace& trace = facts.trace;
  std::map<std::pair<SiteId, Direction>, CopySummary> groups;
  auto next = trace.activities.begin();
  Activity running{.end = Time::min()};
  for (const Migration& moved : trace.migrations) {
    if (moved.kind == MigrationKind::faults) continue;
    for (; next != trace.activities.end() && next->start <= moved.start; ++next) {
      if (next->kind == ActivityKind::kernel && next->call && next->end > running.end) running = *next;
    }
    const Direction direction = moved.kind == MigrationKind::to_gpu ? Direction::upload : Direction::download;
    const CallId launch = direction == Direction::upload && moved.start < running.end ? running.call : CallId();
    CopySummary& pages = groups[{launch ? facts.sites.site(launch) : SiteId(), direction}];
    if (pages.count++ == 0)
      pages = {launch ? facts.sites.place(launch) : Place(), direction, Memory::managed, 1, 0, Time(0), 0, true};
    *pages.bytes += moved.amount;
    *pages.gpu += moved.end - moved.start;
  }
  for (auto& [key, pages] : groups) summaries.push_back(std::move(pages));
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
    const DeviceId device = call.context ? trace.contexts[call.context].device : DeviceId();
    const bool is_on_link = device && (direction == Direction::upload || direction == Direction::download);
    const std::uint64_t link_rate = is_on_link ? trace.devices[device].link_rate : 0;
    if (copies.count++ == 0) copies = {facts.sites.place(id), direction, memory, 1, 0, Time(0), 0, false, link_rate};
    if (copies.link_rate != link_rate) copies.link_rate = 0;
    const std::optional<Span> gpu = facts.timeline.on_gpu(id);
    const bool is_known = copies.bytes && !(call.has(CallFlag::strided) && transfer.bytes == 0);
    copies.bytes = is_known ? std::optional(*copies.bytes + transfer.bytes) : std::nullopt;
    copies.gpu = gpu && copies.gpu ? std::optional(*copies.gpu + gpu->length()) : std::nullopt;
  }
  std::vector<CopySummary> summaries;
  summaries.reserve(groups.size());
  for (auto& [key, copies] : groups) summaries.push_back(std::move(copies));
  add_migrations(facts, summaries);
  return summaries;
}

}  // namespace kerntime
