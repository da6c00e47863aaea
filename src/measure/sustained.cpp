#include "measure/sustained.hpp"

#include <algorithm>
#include <vector>

#include "measure/statistics.hpp"

namespace kerntime::measure {
namespace {

// An H100 slows a large product after 30 ms, and one that it slows by 4% after 90. Its clock then swings, with a period
// of about 200 ms.
constexpr double kBurst = 8 * kMillisecond, kUntilItSlows = 150 * kMillisecond, kSwing = 200 * kMillisecond;
constexpr std::size_t kSwings = 5;
constexpr double kWorthTelling = 1.02;
constexpr double kBetweenRuns = 0.02;  // a share: the limit bites harder as the GPU warms up

Burst mean_until(double end, const Loop& loop, std::size_t runs) {
  Burst sum;
  double count = 0;
  do {
    const Burst burst = loop.run(runs);
    sum = {sum.each + burst.each, sum.megahertz + burst.megahertz};
    ++count;
  } while (loop.clock() < end);
  return {sum.each / count, sum.megahertz / count};
}

void make_own_figure(Timing& timing, double error) {
  const double margin = student_t(kSwings - 1, 0.05) * error + kBetweenRuns * (timing.sustained - timing.median);
  const double added = timing.sustained - timing.median;
  timing.rested = timing.median;
  if (added == 0) return;
  for (double* time : {&timing.median, &timing.low, &timing.high, &timing.centre, &timing.span}) *time += added;
  for (double& time : timing.quantiles) time += added;
  timing.low -= margin + kBetweenRuns * timing.rested;
  timing.high += margin + kBetweenRuns * timing.rested;
  timing.centre_error = std::max(timing.centre_error, error);
}

}  // namespace

void add_sustained(Timing& timing, const Loop& loop, const Goal& goal) {
  const bool is_wanted = goal.load == Load::sustained;
  const double start = loop.clock();
  if (!is_wanted && start + kUntilItSlows + kSwing + 2 * kSwings * timing.median > goal.deadline) return;

  const auto runs_of = [](double each) { return static_cast<std::size_t>(std::max(kBurst / each, 1.0)); };
  const std::size_t runs = runs_of(loop.run(std::min<std::size_t>(runs_of(timing.median), 3)).each);
  const double at_first = loop.run(runs).each;
  std::size_t slow_bursts = 0;
  for (const double end = start + (is_wanted ? kSwings * kSwing : kUntilItSlows); loop.clock() < end;) {
    slow_bursts = loop.run(runs).megahertz < kThrottledBelow * timing.megahertz ? slow_bursts + 1 : 0;
    if (slow_bursts > 1 && loop.clock() > start + kUntilItSlows) break;
  }

  double added = 0;
  double error = 0;
  double megahertz = timing.megahertz;
  if (slow_bursts != 0) {
    std::vector<double> times(kSwings);
    const double length = is_wanted ? kSwing : std::min(kSwing, (goal.deadline - loop.clock()) / kSwings);
    megahertz = 0;
    for (double& time : times) {
      const Burst mean = mean_until(loop.clock() + length, loop, runs);
      time = mean.each;
      megahertz += mean.megahertz / kSwings;
    }
    // What prepares a run may slow down too, but the work cannot lose more than the clock did.
    const TrimmedMean later = trimmed_mean(times, 0);
    added = std::max(0.0, std::min(later.value - at_first, timing.median * (timing.megahertz / megahertz - 1)));
    error = later.error;
  }
  if (!is_wanted && timing.median + added < kWorthTelling * timing.median) return;
  timing.sustained = timing.median + added;
  timing.sustained_megahertz = static_cast<std::uint32_t>(megahertz);
  if (is_wanted) make_own_figure(timing, error);
}

}  // namespace kerntime::measure
