#include "measure/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace kerntime::measure {
namespace {

// Sampling stops when an interval looks tight, which favours those that are too narrow. So each is built for 98%,
// and a test checks that 95% is what remains.
constexpr double kDeviations = 2.33;

// P(|T| < t), by the finite series that holds for whole degrees of freedom.
double student_within(std::size_t degrees, double t) {
  const double angle = std::atan(t / std::sqrt(static_cast<double>(degrees)));
  const double cosine = std::cos(angle);
  const bool odd = degrees % 2 == 1;
  double sum = 0;
  double term = odd ? cosine : 1;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

Quantiles quantiles_of(const std::vector<double>& sorted) {
  Quantiles quantiles{};
  for (std::size_t step = 0; step < quantiles.size(); ++step) {
    const double at = static_cast<double>(step * (sorted.size() - 1)) / (quantiles.size() - 1);
    const auto below = static_cast<std::size_t>(at);
    quantiles.at(step) = std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], at - std::floor(at));
  }
  return quantiles;
}

// Huber's estimate, with the interval of its score test. As the jitter goes to 0, they become the median and its ranks.
void average_out(double jitter, const std::vector<double>& sorted, Timing& timing) {
  const auto pull = [&](double time, double towards) { return std::clamp((time - towards) / jitter, -1.0, 1.0); };
  const auto where_pull_falls_to = [&](double wanted) {
    double low = sorted.front();
    double high = sorted.back();
    while (high - low > 0.01) {
      const double middle = (low + high) / 2;
      double sum = 0;
      for (const double time : sorted) sum += pull(time, middle);
      (sum > wanted ? low : high) = middle;
    }
    return (low + high) / 2;
  };
  constexpr double kNearlyNone = 1e-6;  // between two distant samples, every value balances
  timing.median = (where_pull_falls_to(kNearlyNone) + where_pull_falls_to(-kNearlyNone)) / 2;
  if (sorted.size() < kFewestForInterval) return;
  double squares = 0;
  for (const double time : sorted) squares += std::pow(pull(time, timing.median), 2);
  const double margin = kDeviations * std::sqrt(squares) + kNearlyNone;
  timing.low = where_pull_falls_to(margin);
  timing.high = where_pull_falls_to(-margin);
}

}  // namespace

Timing summarize(std::vector<double> times, double jitter) {
  if (times.empty()) return {};
  std::ranges::sort(times);
  const std::size_t count = times.size();
  const auto size = static_cast<double>(count);
  const auto outside = static_cast<std::size_t>(std::max(0.0, (size - 1 - kDeviations * std::sqrt(size)) / 2));
  const TrimmedMean centre = trimmed_mean(times, count / 4);
  Timing timing{.samples = static_cast<std::uint32_t>(count),
                .median = (times[(count - 1) / 2] + times[count / 2]) / 2,
                .low = times[outside],
                .high = times[count - 1 - outside],
                .centre = centre.value,
                .centre_error = centre.error,
                .quantiles = quantiles_of(times)};
  if (jitter > 0) average_out(jitter, times, timing);
  return timing;
}

TrimmedMean trimmed_mean(std::vector<double> values, std::size_t trim) {
  std::ranges::sort(values);
  const std::size_t count = values.size() - 2 * trim;
  const auto kept = static_cast<double>(count);
  const auto first = values.begin() + static_cast<std::ptrdiff_t>(trim);
  const auto end = first + static_cast<std::ptrdiff_t>(count);
  const double value = std::accumulate(first, end, 0.0) / kept;
  if (count < 2) return {value, 0, count};

  std::fill(values.begin(), first, *first);
  std::fill(end, values.end(), *(end - 1));
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  double squares = 0;
  for (const double each : values) squares += (each - mean) * (each - mean);
  return {value, std::sqrt(squares / (kept * (kept - 1))), count};
}

double student_t(std::size_t degrees, double risk) {
  double low = 0;
  double high = 1e9;
  while (high - low > high * 1e-6) {
    const double middle = (low + high) / 2;
    (student_within(degrees, middle) < 1 - risk ? low : high) = middle;
  }
  return high;
}

}  // namespace kerntime::measure
