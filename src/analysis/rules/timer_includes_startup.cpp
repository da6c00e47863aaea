#include "analysis/rules/cost_shared.hpp"
#include "analysis/rules/timer_shared.hpp"

namespace kerntime::rules {
namespace {

bool creates_context(const Facts& facts, const Timer& timer) {
  Time creating{};
  for (CallId id = timer.start; id < timer.stop; id = facts.timeline.next(id)) {
    const Call& call = facts.trace.calls[id];
    if (call.kind == CallKind::start_up) creating += call.exit - call.enter;
  }
  return creating * 2 > timer.start_up;
}

bool compiles(const Facts& facts, const Timer& timer) {
  return std::ranges::any_of(facts.trace.preludes, [&](const Prelude& prelude) {
    return timer.start < prelude.call && prelude.call < timer.stop;
  });
}

Findings timer_includes_startup(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.start_up) {
    const Timer& worst = **std::ranges::max_element(runs, {}, &Timer::start_up);
    if (holds_recompilation(facts, worst)) continue;
    findings.push_back({
        .evidence =
            evidence_of(TimerIncludesStartup{reading_of(facts, worst), worst.start_up, creates_context(facts, worst),
                                             compiles(facts, worst), facts.sites.framework(worst.start, worst.start)}),
        .certain = worst.evidence == Evidence::strong,
        .place = heading_of(facts, worst, worst.start, /*any_helper=*/true),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->start_up; }),
        .would_read = std::max(worst.true_length(facts.trace) - worst.start_up, worst.gpu_time.value_or(Time(0))),
    });
  }
  return findings;
}

}  // namespace

const Rule TimerIncludesStartup::kRule{
    .name = "timer-includes-startup",
    .severity = Severity::warning,
    .title = "A timer includes start-up",
    .meaning =
        "A fifth or more of a timer, and at least 50 µs, goes to starting CUDA, compiling or loading kernels, or "
        "starting a library.",
    .help = "Run the work once before timing it.",
    .line = "the first read or event",
    .needs = {Sight::clock_reads},
    .find = timer_includes_startup,
};

}  // namespace kerntime::rules
