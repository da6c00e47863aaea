#include "analysis/changes/step_noise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "measure/statistics.hpp"

namespace kerntime {
namespace {

constexpr double kRisk = 0.01;

double as_number(Time time) { return static_cast<double>(time.count()); }

double middle_of(std::vector<double> times) { return measure::summarize(std::move(times)).median; }

double mean_of(const std::vector<double>& times) {
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

struct Spread {
  double centre = 0, margin = 0;
};

template <class Statistic>
Spread over_blocks(const std::vector<double>& lengths, Statistic statistic) {
  const auto blocks = static_cast<std::ptrdiff_t>(std::min(kStepBlocks, lengths.size()));
  const auto start_of = [&](std::ptrdiff_t block) { return lengths.begin() + std::ssize(lengths) * block / blocks; };
  std::vector<double> values;
  values.reserve(kStepBlocks);
  for (std::ptrdiff_t block = 0; block < blocks; ++block)
    values.push_back(statistic(std::vector<double>(start_of(block), start_of(block + 1))));
  const measure::TrimmedMean mean = measure::trimmed_mean(values, values.size() / kStepBlocks);
  return {mean.value, mean.kept < 2 ? HUGE_VAL : measure::student_t(mean.kept - 1, kRisk) * mean.error};
}

// One run's step, in nanoseconds.
struct StepModel {
  double median = 0, mean = 0;
  double below = 0, above = 0;  // the median's margins
  Spread block_means;
  double kernels = 0;  // the part that the GPU alone decides
  double by_host = 0;  // the most that a faster host would take off

  [[nodiscard]] double rest() const { return median - kernels; }
};

StepModel model_of(const ComparedRun& run) {
  const StepSummary& steps = run.results.steps.value();
  const auto count = static_cast<double>(steps.count);
  std::vector<double> lengths(steps.lengths.size());
  std::ranges::transform(steps.lengths, lengths.begin(), as_number);
  StepModel step{.median = as_number(steps.median), .mean = as_number(steps.total) / count};

  // Where long and short steps take turns, every block has the same median, but one more step would flip the run's.
  // The interval from ranks then spans both kinds.
  const measure::Timing ranks = measure::summarize(lengths);
  const double margin = over_blocks(lengths, middle_of).margin;
  step.below = std::max(margin, step.median - ranks.low);
  step.above = std::max(margin, ranks.high - step.median);
  step.block_means = over_blocks(lengths, mean_of);

  step.kernels = as_number(steps.account[Cost::kernels]);
  double collectives = 0;
  if (const auto& use = run.results.processes.at(steps.process).collectives; use && use->time > Time(0)) {
    collectives = step.kernels * as_number(use->time) / as_number(use->exposed + use->compute);
    step.kernels *= as_number(use->compute) / as_number(use->exposed + use->compute);
  }

  // Host work that kernels hide in one run can leave the GPU idle in another, so all of it counts.
  const double busy = as_number(steps.total - run.loop.blocked + run.loop.copying) / as_number(steps.total);
  const double hosts = std::clamp(busy * step.median + collectives, step.rest(), step.median);
  step.by_host = std::min(step.rest(), hosts * (1 - 1 / kHostBetweenRuns));
  return step;
}

measure::Verdict verdict_of(const measure::Ratio& ratio, double threshold) {
  using enum measure::Verdict;
  const double most = 1 + threshold;
  if (ratio.low > most) return slower;
  if (ratio.high < 1 / most) return faster;
  return ratio.low >= 1 / most && ratio.high <= most ? same : unsure;
}

// The median does not see work that only some steps do, or that was moved from all of them into a few.
bool mean_disagrees(const StepJudgement& judged, const StepModel& a, const StepModel& b, double threshold) {
  const double change = b.block_means.centre - a.block_means.centre;
  const double margin = std::hypot(a.block_means.margin, b.block_means.margin);
  switch (judged.verdict) {
    case measure::Verdict::slower: return change + margin < 0;
    case measure::Verdict::faster: return change - margin > 0;
    case measure::Verdict::same:
      return judged.mean_ratio > judged.ratio.high * (1 + threshold) ||
             judged.mean_ratio < judged.ratio.low / (1 + threshold);
    default: return false;
  }
}

}  // namespace

StepJudgement judge_steps(const ComparedRun& a_run, const ComparedRun& b_run, double threshold) {
  const StepModel a = model_of(a_run);
  const StepModel b = model_of(b_run);
  StepJudgement judged;
  judged.noise = {b.median > a.median ? std::hypot(b.below, a.above) : std::hypot(b.above, a.below), a.by_host,
                  b.by_host, std::max(a.mean - a.median, 0.0), std::max(b.mean - b.median, 0.0)};

  // Where the GPU sets the pace, the rest is mostly the gaps between queued kernels, which are as steady as they are.
  // So the host is blamed for no more than the rest has in fact changed.
  const bool is_gpu_bound = a_run.results.steps->bound == Bound::gpu && b_run.results.steps->bound == Bound::gpu;
  const auto on_fast_host = [&](const StepModel& step, const StepModel& other) {
    return step.median - (is_gpu_bound ? std::clamp(step.rest() - other.rest(), 0.0, step.by_host) : step.by_host);
  };
  const double kernels = kKernelsBetweenRuns * std::max(a.kernels / a.median, b.kernels / b.median);
  const auto widening = [&](double in_a, double in_b) {
    return std::exp(std::sqrt(std::pow(in_a / a.median, 2) + std::pow(in_b / b.median, 2) + kernels * kernels));
  };
  judged.ratio = {b.median / a.median, on_fast_host(b, a) / a.median / widening(a.above, b.below),
                  b.median / on_fast_host(a, b) * widening(a.below, b.above)};
  judged.verdict = verdict_of(judged.ratio, threshold);
  judged.mean_ratio = b.mean / a.mean;
  judged.mean_disagrees = mean_disagrees(judged, a, b, threshold);
  if (judged.mean_disagrees) judged.verdict = measure::Verdict::unsure;
  return judged;
}

}  // namespace kerntime
