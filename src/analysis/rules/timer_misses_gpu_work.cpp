#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

std::string detail_of(const Facts& facts, const Timer& timer) {
  const Sites& sites = facts.sites;
  const CallId work = timer.missed.work;
  std::string text = fmt::format("It read {}. ", reading_in_words(facts, timer));
  const std::string name = capitalized(sites.name(work, timer.stop));
  if (!timer.missed.error) return text + fmt::format("{} was only queued by then.", name);
  if (*timer.missed.error > Time(0)) {
    text += fmt::format("{} finished {} later.", name, in_words(*timer.missed.error));
  } else {
    text += fmt::format("{} happened to finish in time, but nothing made the host wait for it.", name);
  }
  return text;
}

}  // namespace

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
        .rule = kTimerMissesGpuWork,
        .certain = worst.evidence == Evidence::strong && !other_stream && !facts.trace.is_attributed(worst.missed.work),
        .place = worst.place_of(facts.sites, worst.stop),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->missed.error; }),
        .message = "this timer stops before the GPU work it started has run",
        .detail = detail_of(facts, worst),
        .fix = advice_to_wait(facts, worst.stop, worst.missed.work),
        .edit = wait_before(runs, &Timer::stop)};
    if (worst.missed.error) finding.would_read = worst.true_length(facts.trace);
    if (other_stream) {
      finding.detail += " The wait inside the timer does not cover it.";
      finding.fix = fmt::format("unless {} is meant to overlap what follows, wait for its stream too, or {}",
                                is_launch(work) ? "that kernel" : "that transfer", finding.fix);
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace kerntime::rules
