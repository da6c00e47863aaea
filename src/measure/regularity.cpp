#include "measure/regularity.hpp"

#include <algorithm>
#include <numeric>

#include "measure/statistics.hpp"

namespace kerntime::measure {

Irregularity irregularity_of(std::span<const Sample> samples) {
  constexpr std::size_t kMostSettling = 4;  // torch.compile has made its graph by the third call
  constexpr double kFar = 1.25, kTicks = 1000;
  Irregularity found;
  for (const Sample& sample : samples) found.outside += sample.outside;

  std::size_t settled = samples.size();
  while (settled > 0 && samples[settled - 1].fingerprint == samples.back().fingerprint) --settled;
  found.kernels_change = settled > std::min(kMostSettling, samples.size() / 2);
  found.other_first_samples = found.kernels_change ? 0 : settled;

  std::vector<double> times(samples.size() - found.other_first_samples);
  std::ranges::transform(samples.last(times.size()), times.begin(), &Sample::busy);
  if (times.size() < kFewestForInterval) return found;
  const double sum = std::accumulate(times.begin(), times.end(), 0.0);
  const auto count = static_cast<double>(times.size());
  const double but_for_one = (sum - std::ranges::max(times)) / (count - 1);  // any one sample may be interrupted
  if (but_for_one > kFar * summarize(std::move(times)).median + kTicks) found.mean = sum / count;
  return found;
}

}  // namespace kerntime::measure
