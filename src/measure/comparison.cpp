#include "measure/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "measure/statistics.hpp"

namespace kerntime::measure {
namespace {

constexpr std::array<std::size_t, 5> kLooks = {Pairs::kFewest, 6, 10, 18, Pairs::kMost};
constexpr double kRiskOfOne = 0.01, kRiskOfAll = 0.04;
constexpr double kAssumedBetweenRuns = 0.01;  // a standard deviation, as a share of the time

double relative_variance(const Timing& timing) { return std::pow(timing.centre_error / timing.centre, 2); }

Ratio ratio_of(double logarithm, double margin) {
  return {std::exp(logarithm), std::exp(logarithm - margin), std::exp(logarithm + margin)};
}

double risk_among(std::size_t cases) { return std::min(kRiskOfOne, kRiskOfAll / static_cast<double>(cases)); }

Judgement judgement_of(const Ratio& ratio, const Ratio& strict, double threshold) {
  const double above = 1 + threshold;
  const double below = 1 / above;
  if (ratio.low > above && strict.low > 1) return {ratio, Verdict::slower};
  if (ratio.high < below && strict.high < 1) return {ratio, Verdict::faster};
  return {ratio, ratio.low >= below && ratio.high <= above ? Verdict::same : Verdict::unsure};
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames = {"faster", "slower", "same", "unsure", "differs"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

void Pairs::add(const Timing& a, const Timing& b) {
  logarithms_.push_back(std::log(b.centre / a.centre));
  variance_within_ += relative_variance(a) + relative_variance(b);
}

void Pairs::measure(const std::function<Timing()>& a, const std::function<Timing()>& b) {
  const bool a_first = size() % 2 == 0;
  const Timing first = a_first ? a() : b();
  const Timing second = a_first ? b() : a();
  add(a_first ? first : second, a_first ? second : first);
}

Ratio Pairs::ratio(double risk) const {
  const TrimmedMean mean = trimmed_mean(logarithms_, size() / 8);  // a disturbed process is an outlier
  if (mean.kept < 2) return ratio_of(mean.value, HUGE_VAL);
  // A few pairs can agree by luck, but they cannot be steadier than their own samples.
  const double error = std::max(mean.error, std::sqrt(variance_within_) / static_cast<double>(size()));
  return ratio_of(mean.value, student_t(mean.kept - 1, risk) * error);
}

Judgement Pairs::judge(const Criterion& criterion) const {
  return judgement_of(ratio(kRiskOfOne / kLooks.size()), ratio(risk_among(criterion.cases) / kLooks.size()),
                      criterion.threshold);
}

bool Pairs::is_enough(const Criterion& criterion) const {
  return std::ranges::count(kLooks, size()) != 0 && (size() == kMost || judge(criterion).verdict != Verdict::unsure);
}

Judgement judge_unpaired(const Timing& a, const Timing& b, const Criterion& criterion) {
  const double logarithm = std::log(b.centre / a.centre);
  const std::size_t kept = std::min(a.samples, b.samples) / 2;
  if (kept < 2) return {ratio_of(logarithm, HUGE_VAL)};
  const double error = std::sqrt(relative_variance(a) + relative_variance(b));
  constexpr std::size_t kAsGoodAsNormal = 1000;
  const double risk = risk_among(criterion.cases);
  const double between_runs = student_t(kAsGoodAsNormal, risk) * kAssumedBetweenRuns * std::sqrt(2.0);
  return judgement_of(ratio_of(logarithm, student_t(kept - 1, kRiskOfOne) * error),
                      ratio_of(logarithm, std::hypot(student_t(kept - 1, risk) * error, between_runs)),
                      criterion.threshold);
}

}  // namespace kerntime::measure
