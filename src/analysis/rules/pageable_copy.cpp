#include <cmath>
#include <map>

#include "analysis/fixes/remedies.hpp"
#include "analysis/rules/cost_shared.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFewestRepeats = 3;

struct LargeCopy {
  CallId call;
  Span gpu;
  std::uint64_t bytes;
  bool is_upload;
  Memory memory;
  std::size_t kernels_before;
};

std::vector<LargeCopy> large_copies(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::vector<LargeCopy> copies;
  std::size_t kernels = 0;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    kernels += is_launch(call) ? 1 : 0;
    const std::optional<Span> gpu = call.kind == CallKind::copy ? facts.timeline.on_gpu(id) : std::nullopt;
    if (!gpu || call.has(CallFlag::strided)) continue;
    const Transfer& transfer = trace.transfers[call.about<Transfer>()];
    const auto& [to, from, bytes] = transfer;
    const bool is_upload = to.memory == Memory::device;
    if (transfer.is_large() && is_upload != (from.memory == Memory::device))
      copies.push_back({id, *gpu, bytes, is_upload, is_upload ? from.memory : to.memory, kernels});
  }
  return copies;
}

// In bytes a second: that of the program's own pinned copies, or else half of what the GPU's best link carries.
std::pair<double, bool> pinned_rate(const Trace& trace, std::span<const LargeCopy> copies) {
  double bytes = 0;
  Time time{};
  for (const LargeCopy& copy : copies) {
    if (copy.memory == Memory::pinned) bytes += static_cast<double>(copy.bytes), time += copy.gpu.length();
  }
  if (time > Time(0)) return {bytes / std::chrono::duration<double>(time).count(), true};
  const int major = trace.devices.empty() ? 0 : trace.devices.front().major;
  return {major >= 9 ? 25e9 : (major == 8 ? 12e9 : 6e9), false};
}

Spans time_of_kernels(const Trace& trace) {
  Spans kernels;
  for (const Activity& work : trace.activities) {
    if (work.kind == ActivityKind::kernel || work.kind == ActivityKind::whole_graph)
      kernels.add({work.start, work.end});
  }
  return kernels;
}

Spans time_of_timers(const Facts& facts, bool with_kernels) {
  std::vector<Span> runs;
  for (const Timer& timer : facts.timers) {
    if (timer.start && timer.stop && (timer.kernels != 0) == with_kernels)
      runs.push_back({facts.trace.calls[timer.start].enter, facts.trace.calls[timer.stop].exit});
  }
  return united(std::move(runs));
}

struct PageableLine : LineLosses {
  std::size_t rounds = 0, kernels_before = 0;
  std::uint64_t bytes = 0;
  Time time{};
  bool ends_a_timer = false;
};

// Pinning a buffer takes about as long as a copy gains. So that is worth it only in a loop, or for a download that a
// timer of kernels takes for its wait. A timer round nothing but copies measures them on purpose.
Findings pageable_copy(const Facts& facts) {
  const std::vector<LargeCopy> copies = large_copies(facts);
  if (std::ranges::count(copies, Memory::pageable, &LargeCopy::memory) == 0) return {};
  const auto [rate, is_measured] = pinned_rate(facts.trace, copies);
  const Spans kernels = time_of_kernels(facts.trace);
  const Spans with_kernels = time_of_timers(facts, true);
  const Spans on_purpose = time_of_timers(facts, false);
  std::map<SiteId, Time> hidden = hidden_waits_by_site(facts);
  std::map<SiteId, PageableLine> lines;
  for (const LargeCopy& copy : copies) {
    const Span in_call = span_of(facts.trace.calls[copy.call]);
    if (copy.memory != Memory::pageable || !facts.sites.is_placed(copy.call) || on_purpose.within(in_call) > Time(0))
      continue;
    PageableLine& line = lines[facts.sites.site(copy.call)];
    const bool is_new_round = std::exchange(line.kernels_before, copy.kernels_before) != copy.kernels_before;
    line.rounds += is_new_round || line.count == 0 ? 1 : 0;
    line.ends_a_timer |= !copy.is_upload && with_kernels.within(in_call) > Time(0);
    ++line.count;
    line.calls.push_back(copy.call);
    line.bytes += copy.bytes;
    line.time += copy.gpu.length();
    const Time once_pinned(std::llround(static_cast<double>(copy.bytes) / rate * 1e9));
    line.add(copy.call, copy.gpu, copy.gpu.length() - kernels.within(copy.gpu) - once_pinned);
  }
  Findings findings;
  for (const auto& [site, line] : lines) {
    const bool is_repeated = line.rounds >= kFewestRepeats;
    // hidden-sync's fix pins the memory too, so the copy's rate is worth a finding only where it is the larger loss.
    if (line.sum() <= hidden[site] || !(is_repeated || line.ends_a_timer)) continue;
    findings.push_back(line.finding(facts,
                                    PageableCopy{line.count, line.bytes, line.time, rate, is_measured,
                                                 facts.sites.framework(line.example, line.example)},
                                    pinned(facts.trace, line.calls)));
  }
  return findings;
}

}  // namespace

const Rule PageableCopy::kRule{
    .name = "pageable-copy",
    .severity = Severity::warning,
    .title = "Copies of pageable memory take the time",
    .meaning =
        "Copies of 1 MiB or more have pageable memory, in a loop with kernels or as a download in a timer of kernels.",
    .help = "Pin the memory once, and use it again.",
    .line = "the copy",
    .needs = {Sight::gpu_times},
    .on_lost_time = true,
    .only_if_large = true,
    .find = pageable_copy,
};

}  // namespace kerntime::rules
