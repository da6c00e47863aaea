#include <map>

#include "analysis/account/slow_line.hpp"
#include "analysis/rules/shared.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr Time kShortestGap = 50us;        // anything less is the cost of calling CUDA
constexpr Time kShortestTrainerGap = 1ms;  // or of the way from one of a model's operators to the next
constexpr Time kShortestLoop = 1s;
constexpr std::size_t kFewestRounds = 4, kFewestTrainerSteps = 10;

// A stretch of host code between the same two CUDA calls, which a loop runs again and again.
struct Gap {
  CallId before, after;
  std::vector<Span> runs;
  Time idle{};

  // Without its first round, which may be unlike the others.
  [[nodiscard]] Span steady_state() const { return {runs.front().end, runs.back().end}; }
};

// A Python package that compiles kernels or loads a model pauses again and again, within one call of the user's. So
// does a backward pass that exchanges its gradients through the host. A trainer's main loop is judged like any other.
bool is_a_packages_own(const Facts& facts, CallId before, CallId after) {
  const Origin& from = facts.sites.origin(before);
  const Origin& to = facts.sites.origin(after);
  if (!from.through_framework || !to.through_framework) return false;
  const Span loop = facts.steps.span();
  const Time time = facts.trace.calls[after].enter;
  const bool is_long = time - facts.trace.calls[before].exit >= kShortestTrainerGap;
  const bool is_in_a_step = is_long && facts.steps.has_kernels && facts.steps.steady.size() >= kFewestTrainerSteps &&
                            loop.start < time && time <= loop.end;
  const bool is_inside =
      (!from.within.empty() && !to.within.empty() && !is_in_a_step) || facts.trace.is_attributed(after);
  return from.preparing || to.preparing || facts.trace.calls[after].kind == CallKind::load_code ||
         (is_inside && from.frames == to.frames);
}

// A framework records an event when it drops a pinned tensor, on whichever line that happens to be.
bool ends_a_gap(const Facts& facts, CallId id) {
  const Call& call = facts.trace.calls[id];
  const bool is_bookkeeping =
      call.kind == CallKind::record_event || call.kind == CallKind::other || call.kind == CallKind::opaque;
  return is_cuda_call(call) && !(is_bookkeeping && facts.sites.origin(id).through_framework);
}

std::vector<Gap> gaps_of(const Facts& facts, ThreadId thread) {
  std::map<std::pair<PathId, PathId>, Gap> gaps;
  CallId before;
  bool worked = false;
  for (CallId id = facts.timeline.first_of(thread); id; id = facts.timeline.next(id)) {
    const Call& call = facts.trace.calls[id];
    if (!ends_a_gap(facts, id)) continue;
    const Span span{before ? facts.trace.calls[before].exit : call.enter, call.enter};
    if (worked && span.length() >= kShortestGap && facts.timeline.has_gpu_times(span) &&
        !is_a_packages_own(facts, before, id)) {
      const auto [entry, added] = gaps.try_emplace({facts.sites.path(before), facts.sites.path(id)}, Gap{before, id});
      entry->second.runs.push_back(span);
      if (!added) entry->second.idle += facts.timeline.idle(span);
    }
    worked |= is_work(facts.trace, call);
    before = id;
  }
  std::vector<Gap> repeated;
  for (auto& [ends, gap] : gaps) {
    if (gap.runs.size() >= kFewestRounds) repeated.push_back(std::move(gap));
  }
  return repeated;
}

std::vector<HostSample> samples_in(const Facts& facts, ThreadId thread, std::span<const Gap> gaps, Span loop) {
  std::vector<Span> runs;
  for (const Gap& gap : gaps) runs.insert(runs.end(), gap.runs.begin(), gap.runs.end());
  const Spans in_gaps = united(std::move(runs));
  std::vector<HostSample> samples;
  std::ranges::copy_if(facts.trace.samples, std::back_inserter(samples), [&](const HostSample& sample) {
    return sample.thread == thread && loop.start <= sample.time && sample.time < loop.end &&
           in_gaps.contains(sample.time);
  });
  return samples;
}

std::optional<Finding> starvation_on(const Facts& facts, ThreadId thread) {
  const std::vector<Gap> gaps = gaps_of(facts, thread);
  if (gaps.empty()) return std::nullopt;
  const Gap& worst = *std::ranges::max_element(gaps, {}, &Gap::idle);
  const Span loop = worst.steady_state();
  Time idle{};
  std::vector<Loss> losses;
  for (const Gap& gap : gaps) {
    for (const Span& run : gap.runs) {
      const Span part = common_part(run, loop);
      const Time lost = facts.timeline.idle(part);
      if (lost > Time(0)) losses.push_back({part.end - lost, part.end, lost});  // the GPU runs dry, and stays so
      idle += lost;
    }
  }
  Time longest{};
  for (const Span& run : std::span(worst.runs).subspan(1)) longest = std::max(longest, facts.timeline.idle(run));
  if (longest * 2 > idle) return std::nullopt;  // one pause is no steady state
  // A loop that only polls, with no work to give, starves nothing.
  if (loop.length() < kShortestLoop || idle * 5 < loop.length() || facts.timeline.gpu_busy().within(loop) == Time(0) ||
      !facts.sites.is_placed(worst.after)) {
    return std::nullopt;
  }
  const bool one_call = facts.sites.path(worst.before) == facts.sites.path(worst.after);
  GpuStarved evidence{loop.length(), idle, worst.runs[worst.runs.size() / 2].length(),
                      one_call ? CallName() : facts.sites.name(worst.before, worst.after),
                      facts.sites.framework(worst.after, worst.after)};
  const std::optional<SlowLine> line = slow_line(facts, samples_in(facts, thread, gaps, loop), idle, worst.after);
  if (line) {
    evidence.after = facts.sites.name(worst.after, {});
    evidence.share = line->share;
    evidence.within = line->within;
  }
  return Finding{
      .evidence = evidence_of(std::move(evidence)),
      .certain = !facts.trace.is_attributed(worst.after),
      .place = line ? line->place : facts.sites.place(worst.after),
      .count = worst.runs.size(),
      .cost = idle,
      .losses = std::move(losses),
  };
}

Findings gpu_starved(const Facts& facts) {
  Findings findings;
  for (const ThreadId thread : ids(facts.trace.threads)) {
    std::optional<Finding> finding = starvation_on(facts, thread);
    // Every thread sees the same idle GPU, so one finding says it all.
    if (finding && (findings.empty() || finding->cost > findings.front().cost)) findings = {std::move(*finding)};
  }
  return findings;
}

}  // namespace

const Rule GpuStarved::kRule{
    .name = "gpu-starved",
    .severity = Severity::warning,
    .title = "The GPU idles while the host works",
    .meaning = "For a fifth of a loop that lasts a second or more, the GPU idles while the host is outside CUDA.",
    .help = "Overlap the host's work with the GPU's, or make it shorter.",
    .line = "the slow line, by samples; else the call after the gap",
    .needs = {Sight::gpu_times, Sight::all_gpu_work},
    .on_lost_time = true,
    .assumes_no_messages = true,
    .find = gpu_starved,
};

}  // namespace kerntime::rules
