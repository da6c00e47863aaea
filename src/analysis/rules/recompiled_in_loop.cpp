#include <map>

#include "analysis/rules/cost_shared.hpp"
#include "base/names.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr Time kShortestCompilation = 5ms;
constexpr std::size_t kFewestRecompilations = 4, kMostRunsOfEach = 3;

struct Recompiled : LineLosses {
  std::size_t launches = 0;
  Time last_launch = Time::min();
};

// A kernel whose name has run before is the first to be launched after code was compiled and loaded. A model's layers
// and a sweep of sizes do that too, but then run each version many times.
std::map<TextId, Recompiled> recompiled_kernels(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::map<TextId, Recompiled> kernels;
  if (facts.timeline.start_up().total() < kShortestCompilation * kFewestRecompilations) return kernels;
  Table<Thread, CallId> loaded(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind == CallKind::load_code) loaded[call.thread] = id;
    if (!trace.shape_of(call) || !is_work(trace, call) || facts.sites.origin(id).preparing) continue;
    Recompiled& kernel = kernels[trace.shapes[trace.shape_of(call)].kernel];
    const CallId load = std::exchange(loaded[call.thread], {});
    const Span since{std::exchange(kernel.last_launch, call.exit), call.enter};
    if (kernel.launches++ == 0 || !load || !facts.sites.is_placed(load)) continue;
    if (const Time lost = facts.timeline.start_up().within(since); lost >= kShortestCompilation)
      ++kernel.count, kernel.add(load, since, lost);
  }
  std::erase_if(kernels, [](const auto& each) {
    const Recompiled& kernel = each.second;
    return !each.first || kernel.count < kFewestRecompilations || kernel.launches > kMostRunsOfEach * kernel.count;
  });
  return kernels;
}

// The kernels of one compiled function share its time, so a line has the finding of its costliest.
Findings recompiled_in_loop(const Facts& facts) {
  std::map<PositionId, Finding> by_line;
  for (const auto& [name, kernel] : recompiled_kernels(facts)) {
    Finding& finding = by_line[facts.sites.position(facts.sites.origin(kernel.example).frames.front())];
    if (finding.cost >= kernel.sum()) continue;
    finding = kernel.finding(facts, RecompiledInLoop{short_name(facts.trace.text(name)), kernel.count, kernel.sum(),
                                                     facts.sites.framework(kernel.example, kernel.example)});
  }
  Findings findings;
  for (auto& [line, finding] : by_line) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace

bool holds_recompilation(const Facts& facts, const Timer& timer) {
  if (timer.start_up < kShortestCompilation * kFewestRecompilations) return false;
  const Span span = timer.on_host(facts.trace);
  return std::ranges::any_of(recompiled_kernels(facts), [&](const auto& each) {
    const std::vector<Loss>& losses = each.second.losses;
    return span.start <= losses.front().from && losses.back().until <= span.end;
  });
}

const Rule RecompiledInLoop::kRule{
    .name = "recompiled-in-loop",
    .severity = Severity::warning,
    .title = "A loop compiles again and again",
    .meaning = "A kernel of one name is compiled five or more times, and each version runs at most three times.",
    .help = "Keep shapes and constants fixed, and make the compiled function once, outside the loop.",
    .line = "the call that compiles",
    .on_lost_time = true,
    .only_if_large = true,
    .find = recompiled_in_loop,
};

}  // namespace kerntime::rules
