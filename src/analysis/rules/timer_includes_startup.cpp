#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"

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

}  // namespace

Findings timer_includes_startup(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.start_up) {
    const Timer& worst = **std::ranges::max_element(runs, {}, &Timer::start_up);
    const bool context = creates_context(facts, worst);
    findings.push_back({
        .rule = kTimerIncludesStartup,
        .certain = worst.evidence == Evidence::strong,
        .place = worst.place_of(facts.sites, worst.start),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->start_up; }),
        .message = "this timer includes start-up costs that are paid only once",
        .detail =
            fmt::format("It read {}, of which {} went to {}.", reading_in_words(facts, worst), in_words(worst.start_up),
                        context                                 ? "starting CUDA"
                        : facts.sites.is_in_python(worst.start) ? "compiling or loading kernels on first use"
                                                                : "loading kernels or starting a library on first use"),
        .fix = context && !facts.sites.is_in_python(worst.start)
                   ? "before this line, call cudaFree(0) to start CUDA, run each kernel once, and wait for them."
                   : fmt::format("run the same work once before this {}, as a warm-up, and wait for it.",
                                 facts.sites.spot()),
        .would_read = std::max(worst.true_length(facts.trace) - worst.start_up, worst.gpu_time.value_or(Time(0))),
    });
  }
  return findings;
}

}  // namespace kerntime::rules
