#include "analysis/rules/timer_shared.hpp"

namespace kerntime::rules {
namespace {

Findings timer_counts_cpu_time(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.cpu_time) {
    const Timer& worst = **std::ranges::max_element(runs, {}, &Timer::asleep);
    findings.push_back({
        .evidence = evidence_of(TimerCountsCpuTime{worst.reading.value_or(Time(0)), worst.asleep,
                                                   facts.sites.framework(worst.stop, worst.stop)}),
        .certain = worst.evidence == Evidence::strong,
        .place = heading_of(facts, worst, worst.stop),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->asleep; }),
        .would_read = worst.true_length(facts.trace),
    });
  }
  return findings;
}

}  // namespace

const Rule TimerCountsCpuTime::kRule{
    .name = "timer-counts-cpu-time",
    .severity = Severity::error,
    .title = "A timer counts CPU time while its thread sleeps",
    .meaning =
        "A clock of CPU time, such as clock(), leaves out a fifth or more of a timer, because the thread slept "
        "while the GPU worked.",
    .help = "Such a clock stands still during a wait that sleeps. Use a clock of elapsed time.",
    .line = "the second read",
    .needs = {Sight::clock_reads},
    .find = timer_counts_cpu_time,
};

}  // namespace kerntime::rules
