#include "measure/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "measure/statistics.hpp"

namespace kerntime::measure {
namespace {

constexpr std::size_t kLargestBatch = 512;
constexpr double kLongestBatch = 10 * kMillisecond;  // a GPU slows down after 25 ms at the soonest

template <class Field>
double quantile(const std::vector<Sample>& samples, Field Sample::*field, double share) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), field);
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

// Full speed is what the fastest tenth ran at, not the rated clock: its owner may have set the GPU lower on purpose.
Timing summarize_unthrottled(std::vector<Sample> samples, double jitter) {
  const double full_speed = quantile(samples, &Sample::megahertz, 0.9);
  const std::size_t throttled =
      std::erase_if(samples, [&](const Sample& sample) { return sample.megahertz < full_speed * kThrottledBelow; });
  std::vector<double> times(samples.size());
  std::ranges::transform(samples, times.begin(), &Sample::busy);

  Timing timing = summarize(std::move(times), jitter);
  timing.throttled = static_cast<std::uint32_t>(throttled);
  timing.floor = quantile(samples, &Sample::starts, 0.5);
  timing.span = quantile(samples, &Sample::span, 0.5);
  timing.kernels = static_cast<std::uint32_t>(quantile(samples, &Sample::kernels, 0.5));
  timing.megahertz = static_cast<std::uint32_t>(quantile(samples, &Sample::megahertz, 0.5));
  return timing;
}

bool is_tight(const Timing& timing, double precision, const Source& source) {
  constexpr double kRounding = 2;  // CUPTI scales ticks to the host's nanoseconds
  return timing.samples >= kFewestForInterval &&
         (timing.high - timing.low <= (source.jitter > 0 ? 2 : 1) * source.tick + kRounding ||
          std::max(timing.high - timing.median, timing.median - timing.low) <= precision * timing.median);
}

}  // namespace

Timing sample_until_tight(const Source& source, const Goal& goal) {
  const double start = source.clock();
  std::vector<Sample> samples;
  double before = start;
  for (std::size_t count = 1;;) {  // the first sample shows what one costs
    const std::vector<Sample> batch = source.take(count);
    samples.insert(samples.end(), batch.begin(), batch.end());
    Timing timing = summarize_unthrottled(samples, source.jitter);
    timing.settled = is_tight(timing, goal.precision, source);

    const double after = source.clock();
    const double cost = std::max(after - before, 1.0) / static_cast<double>(count);
    timing.sampling = after - start;
    if (timing.settled && timing.samples >= goal.fewest) return timing;

    const auto taken = static_cast<double>(samples.size());
    const double wanted =
        std::max({static_cast<double>(goal.fewest) - timing.samples, timing.settled ? 0 : taken / 2, 1.0});
    const double patient = std::max((start + goal.patience - after) / cost, kFewestForInterval - taken);
    const double allowed =
        std::min({wanted, patient, (goal.deadline - after) / cost, static_cast<double>(goal.most) - taken});
    if (allowed < 1) return timing;
    count = static_cast<std::size_t>(std::min({allowed, double{kLargestBatch}, std::max(kLongestBatch / cost, 1.0)}));
    if (source.rest) source.rest();
    before = source.clock();
  }
}

}  // namespace kerntime::measure
