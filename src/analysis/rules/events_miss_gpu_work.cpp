#include "analysis/rules/shared.hpp"

namespace kerntime::rules {
namespace {

std::optional<Time> error_of(const Timer* timer) {
  return timer->reading ? timer->missed.error : timer->gpu_time;  // with no reading, all of it was missed
}

EventsMissGpuWork fault_of_events(const Facts& facts, const Timer& timer) {
  using Fault = EventsMissGpuWork::Fault;
  EventsMissGpuWork found{.fault = Fault::unrecorded,
                          .reading = timer.reading,
                          .framework = facts.sites.framework(timer.elapsed, timer.elapsed),
                          .read_too_soon = timer.read_too_soon};
  if (!timer.stop) return found;
  found.fault = timer.missed.work ? Fault::unbracketed : Fault::read_too_soon;
  found.recorded = facts.sites.where(timer.stop, timer.elapsed);
  if (!timer.missed.work) return found;
  found.work = facts.sites.name(timer.missed.work, timer.elapsed);
  found.some_covered = timer.missed.some_covered;
  if (const std::optional<Span> gpu = facts.timeline.on_gpu(timer.missed.work)) found.work_took = gpu->length();
  return found;
}

Findings events_miss_gpu_work(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.wrong_events) {
    const Timer& worst = **std::ranges::max_element(runs, {}, error_of);
    const EventsMissGpuWork fault = fault_of_events(facts, worst);
    findings.push_back({
        .evidence = evidence_of(fault),
        .certain = !fault.some_covered,
        .place = facts.sites.place(worst.elapsed),
        .count = runs.size(),
        .cost = total(runs, error_of),
        .would_read = worst.gpu_time,
    });
  }
  return findings;
}

}  // namespace

const Rule EventsMissGpuWork::kRule{
    .name = "events-miss-gpu-work",
    .severity = Severity::error,
    .title = "Two events do not bracket their GPU work",
    .meaning =
        "Work submitted between two events is not ordered between them, or they are read before the second is done.",
    .help = "Record both events in the work's own stream, and wait for the second before reading them.",
    .line = "the call that reads them",
    .needs = {Sight::event_reads},
    .find = events_miss_gpu_work,
};

}  // namespace kerntime::rules
