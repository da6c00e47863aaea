#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"

namespace kerntime::rules {
namespace {

std::optional<Time> error_of(const Timer* timer) {
  return timer->reading ? timer->missed.error : timer->gpu_time;  // with no reading, all of it was missed
}

void explain_unbracketed(const Facts& facts, const Timer& timer, Finding& finding) {
  finding.certain = !timer.missed.some_covered;
  finding.message = "these events do not bracket the GPU work submitted between them";
  finding.detail = fmt::format("{}{} runs on another stream, which is not ordered between the two events.",
                               timer.reading ? fmt::format("They read {}. ", in_words(*timer.reading)) : "",
                               capitalized(facts.sites.name(timer.missed.work, timer.elapsed)));
  if (const std::optional<Span> gpu = facts.timeline.on_gpu(timer.missed.work)) {
    finding.detail += fmt::format(" It took {}.", in_words(gpu->length()));
  }
  const Spelling& words = spelling_for(facts, timer.elapsed, timer.elapsed);
  finding.fix =
      timer.missed.some_covered
          ? fmt::format("join that stream to the events' stream with {} before the second event.", words.join_streams)
          : fmt::format("record both events on that stream: {}.", words.record_in);
}

void explain_too_soon(const Facts& facts, const Timer& timer, Finding& finding) {
  finding.message = "these events are read before the second one is known to be done";
  finding.detail =
      fmt::format("Nothing waits for the event recorded {}. {}", facts.sites.where(timer.stop, timer.elapsed),
                  timer.reading ? "The GPU happened to have reached it, which is luck."
                                : "The call failed with cudaErrorNotReady, and gave no time.");
  finding.fix = fmt::format("call {} on the second event before this line.",
                            spelling_for(facts, timer.elapsed, timer.elapsed).wait_for_event);
}

}  // namespace

Findings events_miss_gpu_work(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.wrong_events) {
    const Timer& worst = **std::ranges::max_element(runs, {}, error_of);
    Finding finding{.rule = kEventsMissGpuWork,
                    .place = facts.sites.place(worst.elapsed),
                    .count = runs.size(),
                    .cost = total(runs, error_of),
                    .would_read = worst.gpu_time};
    const Spelling& words = spelling_for(facts, worst.elapsed, worst.elapsed);
    if (!worst.stop) {
      finding.message = "one of these events was never recorded";
      finding.detail = "The call failed, and gave no time.";
      finding.fix =
          fmt::format("call {} on the first event before the work, and on the second after it.", words.record_event);
    } else if (worst.missed.work) {
      explain_unbracketed(facts, worst, finding);
      if (worst.read_too_soon)
        finding.fix += fmt::format(" Then call {} on the second before this line.", words.wait_for_event);
    } else {
      explain_too_soon(facts, worst, finding);
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace kerntime::rules
