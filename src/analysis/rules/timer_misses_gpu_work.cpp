#include "analysis/rules/timer_shared.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

Findings timer_misses_gpu_work(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.missing_work) {
    const Timer& worst = **std::ranges::max_element(runs, {}, [](const Timer* timer) { return timer->missed.error; });
    const Call& work = facts.trace.calls[worst.missed.work];
    // If the timer did wait for another stream, this one may have been left running on purpose.
    bool other_stream = false;
    for (CallId id = worst.start; id < worst.stop; id = facts.timeline.next(id)) {
      const Call& call = facts.trace.calls[id];
      const bool elsewhere = id > worst.missed.work || (call.stream && call.stream != work.stream);
      other_stream |= worst.missed.some_covered && is_wait(facts.trace, call) && elsewhere;
    }
    Finding finding{
        .evidence = evidence_of(TimerMissesGpuWork{
            reading_of(facts, worst), facts.sites.name(worst.missed.work, worst.stop), worst.missed.error,
            is_launch(work), other_stream, wait_for(facts, worst.stop, worst.missed.work)}),
        .certain = worst.evidence == Evidence::strong && !other_stream && !facts.trace.is_attributed(worst.missed.work),
        .place = heading_of(facts, worst, worst.stop),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->missed.error; }),
        .edit = wait_before(runs, &Timer::stop)};
    if (worst.missed.error) finding.would_read = worst.true_length(facts.trace);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

const Rule TimerMissesGpuWork::kRule{
    .name = "timer-misses-gpu-work",
    .severity = Severity::error,
    .title = "A timer stops before its GPU work has run",
    .meaning = "Work is submitted inside a host timer, and nothing waits for it before the timer stops.",
    .help =
        "A launch returns at once, so the timer reads the launch and not the work. Wait before the second clock read.",
    .line = "the second read",
    .needs = {Sight::clock_reads},
    .find = timer_misses_gpu_work,
};

}  // namespace kerntime::rules
