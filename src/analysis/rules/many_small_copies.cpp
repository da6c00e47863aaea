#include <map>

#include "analysis/rules/cost_shared.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kLargestSmallCopy = 16 << 10;
constexpr std::size_t kFewestInARow = 20, kFewestSmallCopies = 200;
constexpr Time kForOneCopy = 10us;
constexpr Time kLongestDispatch = 10us;  // a framework's own work for a copy, before it calls CUDA
constexpr std::uint64_t kBytesInANanosecond = 5;

// Small copies of one line, with no kernel between them that could need each in turn.
struct Burst {
  CallId first;
  Span span;
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  Time time{};
};

struct SmallCopies : LineLosses {
  Burst open;
  std::size_t kernels_before = 0;
  std::uint64_t bytes = 0;
  Time time{};

  void close() {
    const Burst burst = std::exchange(open, {});
    if (burst.count < kFewestInARow) return;
    count += burst.count;
    bytes += burst.bytes;
    time += burst.time;
    add(burst.first, burst.span, burst.time - kForOneCopy - Time(burst.bytes / kBytesInANanosecond));
  }
};

Findings many_small_copies(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::map<SiteId, SmallCopies> lines;
  std::size_t kernels = 0;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    kernels += is_launch(call) ? 1 : 0;
    if (call.kind != CallKind::copy || !is_work(trace, call) || call.has(CallFlag::strided)) continue;
    const std::uint64_t bytes = trace.transfers[call.about<Transfer>()].bytes;
    // A package that moves a model does so tensor by tensor, and only once.
    if (bytes > kLargestSmallCopy || !facts.sites.is_placed(id) || facts.sites.origin(id).in_package) continue;
    SmallCopies& line = lines[facts.sites.site(id)];
    if (std::exchange(line.kernels_before, kernels) != kernels) line.close();

    const CallId next = facts.timeline.next(id);
    const bool then_waits =
        next && is_explicit_wait(trace.calls[next]) && facts.sites.site(next) == facts.sites.site(id);
    Span span{call.enter, trace.calls[then_waits ? next : id].exit};
    Burst& burst = line.open;
    if (burst.count != 0 && facts.sites.origin(id).through_framework)
      span.start = std::clamp(burst.span.end, span.start - kLongestDispatch, span.start);
    if (burst.count++ == 0) burst = {id, span, 1};
    burst.span.end = span.end;
    burst.bytes += bytes;
    // The first may have waited for a kernel.
    if (burst.count > 1)
      burst.time += span.length() - facts.timeline.probe_cost().within(span) - facts.recorder_cost.in_launching(id);
  }
  Findings findings;
  const std::map<SiteId, Time> hidden = hidden_waits_by_site(facts);
  for (auto& [site, line] : lines) {
    line.close();
    if (line.count < kFewestSmallCopies || hidden.contains(site)) continue;
    findings.push_back(line.finding(
        facts, ManySmallCopies{line.count, line.bytes, line.time, facts.sites.framework(line.example, line.example)}));
  }
  return findings;
}

}  // namespace

const Rule ManySmallCopies::kRule{
    .name = "many-small-copies",
    .severity = Severity::warning,
    .title = "The number of copies takes the time",
    .meaning = "A line makes 200 or more copies of up to 16 KiB, at least 20 in a row with no kernel between.",
    .help = "Gather the pieces in one buffer, and copy that.",
    .line = "the copy",
    .needs = {Sight::gpu_times},
    .on_lost_time = true,
    .only_if_large = true,
    .find = many_small_copies,
};

}  // namespace kerntime::rules
