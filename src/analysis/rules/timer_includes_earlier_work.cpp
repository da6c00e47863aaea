#include "analysis/rules/timer_shared.hpp"

namespace kerntime::rules {
namespace {

Findings timer_includes_earlier_work(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.earlier_work) {
    const Timer& worst = **std::ranges::max_element(runs, {}, &Timer::waiting_for_earlier);
    const CallId work = worst.earlier_work;
    findings.push_back({
        .evidence = evidence_of(TimerIncludesEarlierWork{reading_of(facts, worst),
                                                         work ? facts.sites.name(work, worst.start) : CallName(),
                                                         worst.waiting_for_earlier, worst.true_length(facts.trace),
                                                         wait_for(facts, worst.start, work ? work : worst.start)}),
        // A timer round nothing but a wait may be meant to measure that wait.
        .certain = worst.evidence == Evidence::strong && worst.kernels + worst.transfers > 0 && work &&
                   !facts.trace.is_attributed(work),
        .place = heading_of(facts, worst, worst.start),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->waiting_for_earlier; }),
        .edit = wait_before(runs, &Timer::start),
        .would_read =
            std::max(worst.true_length(facts.trace) - worst.waiting_for_earlier, worst.gpu_time.value_or(Time(0))),
    });
  }
  return findings;
}

}  // namespace

const Rule TimerIncludesEarlierWork::kRule{
    .name = "timer-includes-earlier-work",
    .severity = Severity::error,
    .title = "A timer includes earlier GPU work",
    .meaning = "A timer spends a fifth or more of its length waiting for work from before it.",
    .help = "Wait for the earlier work before the first clock read.",
    .line = "the first read",
    .needs = {Sight::clock_reads, Sight::gpu_times},
    .find = timer_includes_earlier_work,
};

}  // namespace kerntime::rules
