#include "experiments/gains.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/fixes/stakes.hpp"
#include "measure/statistics.hpp"

namespace kerntime {
namespace {

std::vector<double> lengths_of(std::span<const Outcome> runs) {
  std::vector<double> lengths;
  for (const Outcome& run : runs) {
    if (run.length) lengths.push_back(static_cast<double>(run.length->count()));
  }
  return lengths;
}

double count_of(const std::vector<double>& values) { return static_cast<double>(values.size()); }

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / count_of(values);
}

double squares_of(const std::vector<double>& values) {
  const double mean = mean_of(values);
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [&](double sum, double each) { return sum + (each - mean) * (each - mean); });
}

// Of the difference of the means. A host's noise is mostly a share of the time, so the two sides pool their relative
// spread. A side that varies more than that explains keeps its own.
double unpaired_variance(const std::vector<double>& before, const std::vector<double>& after) {
  double relative = 0;
  double scale = 0;
  double apart = 0;
  for (const std::vector<double>* side : {&before, &after}) {
    const double count = count_of(*side);
    const double square = std::pow(mean_of(*side), 2);
    relative += squares_of(*side) / square;
    scale += square / count;
    apart += squares_of(*side) / (count - 1) / count;
  }
  return std::max(apart, scale * relative / (count_of(before) + count_of(after) - 2));
}

}  // namespace

std::optional<Estimate> measure_gain(std::span<const Outcome> plain, std::span<const Outcome> fixed, double risk) {
  const std::vector<double> before = lengths_of(plain);
  const std::vector<double> after = lengths_of(fixed);
  if (before.size() < 2 || after.size() < 2) return std::nullopt;
  std::size_t degrees = before.size() + after.size() - 2;
  double variance = unpaired_variance(before, after);
  if (before.size() == after.size()) {
    std::vector<double> gains(before.size());
    std::ranges::transform(before, after, gains.begin(), std::minus());
    degrees = gains.size() - 1;
    variance = squares_of(gains) / (count_of(gains) - 1) / count_of(gains);
  }
  const double margin = measure::student_t(degrees, risk) * std::sqrt(variance);
  const Time gain = *mean_length(plain) - *mean_length(fixed);
  return Estimate{gain, gain - Time(std::llround(margin)), gain + Time(std::llround(margin))};
}

std::optional<Time> mean_length(std::span<const Outcome> runs) {
  const std::vector<double> lengths = lengths_of(runs);
  return lengths.empty() ? std::nullopt : std::optional(Time(std::llround(mean_of(lengths))));
}

bool is_clear(std::span<const Outcome> plain, std::span<const Outcome> fixed) {
  const std::optional<Estimate> gain = measure_gain(plain, fixed, kRiskOfTrials);
  if (!gain) return false;
  const Time whole = *mean_length(plain);
  return !matters(gain->high, whole) || matters(gain->low, whole);
}

bool has_whole_gain(const Finding& finding, std::span<const Finding* const> others) {
  if (others.empty()) return true;
  if (!finding.stake || is_minor(finding)) return false;
  Time of_others{};
  for (const Finding* other : others) {
    if (!is_minor(*other) || !other->edit.waited_reads.empty()) return false;
    of_others += other->stake.value_or(Stake()).gain;
  }
  return !matters(of_others, finding.stake->gain);
}

Outcomes take_turns(std::vector<Choice> choices, std::size_t most_rounds,
                    const std::function<Outcome(const Choice&)>& run,
                    const std::function<bool(const Outcomes&)>& is_enough) {
  constexpr std::size_t kFewestRounds = 2;
  Outcomes outcomes;
  for (std::size_t round = 0; round < most_rounds; ++round) {
    for (const Choice& choice : choices) {
      std::vector<Outcome>& runs = outcomes[choice];
      if (runs.empty() || runs.back().status) runs.push_back(run(choice));  // one hang is enough
      const bool looks = choice == choices.back() || (round == kFewestRounds && choice == choices.front());
      if (round >= kFewestRounds && looks && is_enough(outcomes)) return outcomes;
    }
    std::ranges::reverse(choices);
  }
  return outcomes;
}

}  // namespace kerntime
