#include <map>
#include <set>

#include "analysis/rules/shared.hpp"
#include "base/names.hpp"

namespace kerntime::rules {
namespace {

// A timer round a whole program, in which these kernels are a trifle, reads much the same either way.
constexpr int kLeastPartOfTimer = 10;

// One flag is the cause, so there is one finding, at the launch that takes longest.
Findings debug_build(const Facts& facts) {
  const Trace& trace = facts.trace;
  if (trace.debug_kernels.empty()) return {};
  std::vector<Span> timed;
  for (const Timer& timer : facts.timers) {
    if (timer.start && timer.stop && timer.kernels != 0 &&
        timer.gpu_time >= timer.true_length(trace) / kLeastPartOfTimer)
      timed.push_back(timer.on_host(trace));
  }
  const Spans timers = united(std::move(timed));
  std::set<TextId> is_debug;
  for (const DebugKernel& kernel : trace.debug_kernels) is_debug.insert(kernel.name);

  std::map<SiteId, std::pair<Time, const Activity*>> lines;
  std::set<TextId> kernels;
  Time all{};
  Time in_debug{};
  for (const Activity& work : trace.activities) {
    if (work.kind != ActivityKind::kernel || !work.call) continue;
    if (!timers.contains(trace.calls[work.call].enter)) continue;
    all += work.end - work.start;
    if (!is_debug.contains(trace.shapes[work.shape].kernel) || !facts.sites.is_placed(work.call)) continue;
    in_debug += work.end - work.start;
    kernels.insert(trace.shapes[work.shape].kernel);
    lines.try_emplace(facts.sites.site(work.call), Time(0), &work).first->second.first += work.end - work.start;
  }
  if (lines.empty() || in_debug < all / kLeastPartOfTimer) return {};
  const Activity& worst =
      *std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.first; })->second.second;
  return {{.evidence =
               evidence_of(DebugBuild{short_name(trace.text(trace.shapes[worst.shape].kernel)), kernels.size() - 1}),
           .place = facts.sites.place(worst.call)}};
}

}  // namespace

const Rule DebugBuild::kRule{
    .name = "debug-build",
    .severity = Severity::warning,
    .title = "A timed kernel was built for debugging",
    .meaning = "Kernels that were built with -G take a tenth of the time of the kernels in timers.",
    .help = "Build without -G. For lines in a profiler, use -lineinfo.",
    .line = "the costliest launch",
    .needs = {Sight::gpu_times, Sight::device_code},
    .find = debug_build,
};

}  // namespace kerntime::rules
