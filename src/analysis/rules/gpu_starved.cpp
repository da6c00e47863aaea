#include <fmt/format.h>

#include <map>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr Time kShortestGap = 50us;  // anything less is the cost of calling CUDA
constexpr Time kShortestLoop = 1s;
constexpr std::size_t kFewestRounds = 4;

// A stretch of host code between the same two CUDA calls, which a loop runs again and again.
struct Gap {
  CallId before, after;
  std::vector<Span> runs;
  Time idle{};

  // Without its first round, which may be unlike the others.
  [[nodiscard]] Span steady_state() const { return {runs.front().end, runs.back().end}; }
};

// A Python package that compiles kernels or loads a model pauses again and again, within one call of the user's. So
// does a backward pass that exchanges its gradients through the host.
bool is_a_packages_own(const Facts& facts, CallId before, CallId after) {
  if (!facts.sites.is_in_python(before) || !facts.sites.is_in_python(after)) return false;
  const Origin& from = facts.sites.origin(before);
  const Origin& to = facts.sites.origin(after);
  const bool is_inside = (!from.within.empty() && !to.within.empty()) || facts.trace.is_attributed(after);
  return from.preparing || to.preparing || facts.trace.calls[after].kind == CallKind::load_code ||
         (is_inside && from.frames == to.frames);
}

// A framework records an event when it drops a pinned tensor, on whichever line that happens to be.
bool ends_a_gap(const Facts& facts, CallId id) {
  const Call& call = facts.trace.calls[id];
  const bool is_bookkeeping =
      call.kind == CallKind::record_event || call.kind == CallKind::other || call.kind == CallKind::opaque;
  return is_cuda_call(call) && !(is_bookkeeping && facts.sites.is_in_python(id));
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

std::optional<Finding> starvation_on(const Facts& facts, ThreadId thread) {
  const std::vector<Gap> gaps = gaps_of(facts, thread);
  if (gaps.empty()) return std::nullopt;
  const Gap& worst = *std::ranges::max_element(gaps, {}, &Gap::idle);
  const Span loop = worst.steady_state();
  Time idle{};
  for (const Gap& gap : gaps) {
    for (const Span& run : gap.runs)
      idle += facts.timeline.idle({std::max(run.start, loop.start), std::min(run.end, loop.end)});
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
  return Finding{
      .rule = kGpuStarved,
      .certain = !facts.trace.is_attributed(worst.after),
      .place = facts.sites.place(worst.after),
      .count = worst.runs.size(),
      .cost = idle,
      .message = fmt::format("the GPU sits idle while the host works its way to this {}", facts.sites.spot()),
      .detail = fmt::format(
          "In {} of this loop, the GPU had nothing to do for {} ({}). The host spends {} outside CUDA between {}.",
          in_words(loop.length()), in_words(idle), percent(idle, loop.length()),
          in_words(worst.runs[worst.runs.size() / 2].length()),
          one_call ? fmt::format("one run of this {} and the next", facts.sites.spot())
                   : facts.sites.name(worst.before, worst.after) + " and here"),
      .fix = fmt::format(
          "make that host code faster, or overlap it with the GPU's work: prepare the next round before waiting.{}",
          facts.sites.is_in_python(worst.after) &&
                  framework_of(facts.trace, facts.trace.calls[worst.after].stack) == Framework::torch
              ? " For a DataLoader, raise num_workers and set pin_memory=True."
              : ""),
  };
}

}  // namespace

Findings gpu_starved(const Facts& facts) {
  Findings findings;
  for (const ThreadId thread : ids(facts.trace.threads)) {
    std::optional<Finding> finding = starvation_on(facts, thread);
    // Every thread sees the same idle GPU, so one finding says it all.
    if (finding && (findings.empty() || finding->cost > findings.front().cost)) findings = {std::move(*finding)};
  }
  return findings;
}

}  // namespace kerntime::rules
