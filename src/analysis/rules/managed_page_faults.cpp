#include <map>

#include "analysis/rules/cost_shared.hpp"

namespace kerntime::rules {
namespace {

constexpr Time kLeastStall = std::chrono::milliseconds(1);  // any first touch of managed memory takes some faults

struct FaultingLine : LineLosses {
  Time time{};
  std::vector<Span> runs;
  bool ran_alone = true;
};

std::uint64_t bytes_brought_in(const Trace& trace, const Spans& runs) {
  std::uint64_t bytes = 0;
  for (const Migration& each : trace.migrations) {
    if (each.kind == MigrationKind::to_gpu && runs.contains(each.start)) bytes += each.amount;
  }
  return bytes;
}

// Where the arguments are known, one of them may show that a kernel has managed memory.
bool has_managed_argument(const Trace& trace, CallId launch) {
  return std::ranges::any_of(trace.arguments_of(trace.calls[launch]), [&](const Argument& argument) {
    return argument.allocation && trace.allocations[argument.allocation].memory == Memory::managed;
  });
}

// A fault does not say whose it is. So of kernels that overlap, one that is seen to have managed memory gets it, and
// otherwise the first.
Findings managed_page_faults(const Facts& facts) {
  const Trace& trace = facts.trace;
  const Spans& faults = facts.timeline.page_faults();
  if (faults.total() < kLeastStall) return {};
  std::vector<const Activity*> stalled;
  for (const Activity& work : trace.activities) {
    const bool computes = work.kind == ActivityKind::kernel || work.kind == ActivityKind::whole_graph;
    if (computes && work.call && faults.within({work.start, work.end}) > Time(0)) stalled.push_back(&work);
  }
  Spans with_managed;
  for (const Activity* work : stalled) {
    if (has_managed_argument(trace, work->call)) with_managed.add({work->start, work->end});
  }
  std::erase_if(stalled, [&](const Activity* work) {
    return !has_managed_argument(trace, work->call) && with_managed.within({work->start, work->end}) > Time(0);
  });

  std::map<SiteId, FaultingLine> lines;
  Time counted_until = Time::min();
  for (std::size_t at = 0; at < stalled.size(); ++at) {
    const Activity& work = *stalled[at];
    const Span own{std::max(work.start, counted_until), std::max(work.end, counted_until)};
    FaultingLine& line = lines[facts.sites.site(work.call)];
    line.add(work.call, own, faults.within(own));
    ++line.count;
    line.calls.push_back(work.call);
    line.time += work.end - work.start;
    line.runs.push_back(own);
    line.ran_alone &= counted_until <= work.start && (at + 1 == stalled.size() || work.end <= stalled[at + 1]->start);
    counted_until = own.end;
  }
  std::map<SiteId, std::size_t> launches;
  for (const CallId id : ids(trace.calls)) {
    if (trace.calls[id].kind == CallKind::launch) ++launches[facts.sites.site(id)];
  }
  Findings findings;
  for (const auto& [site, line] : lines) {
    if (line.sum() < std::max(kLeastStall, line.time / 2) || !facts.sites.is_placed(line.example)) continue;
    Finding& finding = findings.emplace_back(
        line.finding(facts,
                     ManagedPageFaults{facts.sites.what(line.example), line.sum(), line.time,
                                       bytes_brought_in(trace, united(line.runs)), launches[site]},
                     {Remedy::Kind::prefetch, line.calls}));
    finding.certain &= line.ran_alone;
    finding.predicted_gain.reset();  // a prefetch moves the same pages, at a rate that the run does not show
  }
  return findings;
}

}  // namespace

const Rule ManagedPageFaults::kRule{
    .name = "managed-page-faults",
    .severity = Severity::warning,
    .title = "Kernels stall while managed pages migrate",
    .meaning =
        "Page faults in managed memory take 1 ms or more, and half of the time of a line's kernels that have any.",
    .help = "Prefetch the memory before the launch.",
    .line = "the launch",
    .needs = {Sight::gpu_times},
    .on_lost_time = true,
    .only_if_large = true,
    .find = managed_page_faults,
};

}  // namespace kerntime::rules
