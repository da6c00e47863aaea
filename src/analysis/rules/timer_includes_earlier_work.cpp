#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "base/words.hpp"

namespace kerntime::rules {

Findings timer_includes_earlier_work(const Facts& facts) {
  Findings findings;
  for (const TimerRuns& runs : facts.timer_faults.earlier_work) {
    const Timer& worst = **std::ranges::max_element(runs, {}, &Timer::waiting_for_earlier);
    findings.push_back({
        .rule = kTimerIncludesEarlierWork,
        // A timer round nothing but a wait may be meant to measure that wait.
        .certain = worst.evidence == Evidence::strong && worst.kernels + worst.transfers > 0 &&
                   !facts.trace.is_attributed(worst.earlier_work),
        .place = worst.place_of(facts.sites, worst.start),
        .count = runs.size(),
        .cost = total(runs, [](const Timer* timer) { return timer->waiting_for_earlier; }),
        .message = "this timer starts while earlier GPU work is still running",
        .detail = fmt::format("It read {}, of which {} ({}) was spent waiting for {}.", reading_in_words(facts, worst),
                              in_words(worst.waiting_for_earlier),
                              percent(worst.waiting_for_earlier, worst.true_length(facts.trace)),
                              facts.sites.name(worst.earlier_work, worst.start)),
        .fix = advice_to_wait(facts, worst.start, worst.earlier_work),
        .edit = wait_before(runs, &Timer::start),
        .would_read =
            std::max(worst.true_length(facts.trace) - worst.waiting_for_earlier, worst.gpu_time.value_or(Time(0))),
    });
  }
  return findings;
}

}  // namespace kerntime::rules
