#include "library/comparing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "library/measurement.hpp"
#include "library/rates.hpp"
#include "measure/pace.hpp"
#include "measure/statistics.hpp"
#include "measure/witness.hpp"
#include "report/timing_words.hpp"

namespace kerntime::library {
namespace {

using measure::Timing;

// Each turn's centre is one observation, so the interval includes how the turns differ.
Timing over_turns(const std::vector<Timing>& turns) {
  std::vector<double> centres(turns.size());
  std::ranges::transform(turns, centres.begin(), &Timing::centre);
  const Timing spread = measure::summarize(centres);
  Timing all = turns.back();
  all.samples = all.throttled = 0;
  all.sampling = 0;
  for (const Timing& turn : turns) {
    all.samples += turn.samples;
    all.throttled += turn.throttled;
    all.sampling += turn.sampling;
  }
  std::tie(all.median, all.low, all.high) = std::tie(spread.median, spread.low, spread.high);
  std::tie(all.centre, all.centre_error) = std::tie(spread.centre, spread.centre_error);
  all.quantiles = spread.quantiles;
  measure::allow_for_other_runs(all);
  if (const double share = std::ranges::max(turns, {}, &Timing::neighbours).neighbours; share > 0)
    measure::allow_for_neighbours(all, share);
  std::ranges::transform(turns, centres.begin(), &Timing::wall);
  all.wall = std::max(all.median, measure::summarize(centres).median);
  return all;
}

// A time that may leave work out cannot be shown to be the shorter one.
void doubt(Comparison& comparison, const char* name, const Result& side, Verdict in_its_favour,
           const Options& options) {
  const bool is_flattered =
      comparison.verdict == in_its_favour || (comparison.verdict == Verdict::same && side.irregular);
  if (!is_flattered || !(side.irregular || is_impossibly_quick(side, options))) return;
  comparison.verdict = Verdict::unsure;
  add_remark(comparison.note, fmt::format("{} {}", name,
                                          side.irregular ? "does more work in some calls than in others"
                                                         : "is faster than this GPU could do the stated work"));
}

}  // namespace

Comparison compare_times(const std::function<void()>& a, const std::function<void()>& b, const Options& options) {
  const Turn turn;
  check_and_warm_up(a, options);
  check_and_warm_up(b, options);
  Measurement measurement(options);
  const double budget = options.budget_seconds * measure::kSecond;
  const double deadline = measure::now() + budget;
  const measure::Criterion criterion{options.threshold_percent / 100};

  std::array<std::vector<Timing>, 2> turns;
  std::array<Samples, 2> samples;
  measure::PacedPairs pairs;
  while (pairs.size() < measure::Pairs::kFewest ||
         (!pairs.deciding(criterion).is_enough(criterion) && measure::now() < deadline)) {
    for (const std::size_t side : {pairs.size() % 2, 1 - pairs.size() % 2}) {  // so that a steady drift cancels
      const measure::Goal goal{.precision = options.precision,
                               .fewest = 30,
                               .patience = budget / 100,
                               .deadline = measure::now() + budget / 16,
                               .load = load_for(options, measure::Load::rested)};
      turns.at(side).push_back(measurement.time(side == 0 ? a : b, options, goal, samples.at(side)));
    }
    pairs.add(turns[0].back(), turns[1].back());
  }

  const auto [ratio, verdict] = pairs.deciding(criterion).judge(criterion);
  static_assert(static_cast<int>(Verdict::differs) == static_cast<int>(measure::Verdict::differs));
  Comparison found{measurement.result_of(over_turns(turns[0]), std::move(samples[0]), options),
                   measurement.result_of(over_turns(turns[1]), std::move(samples[1]), options),
                   ratio.value,
                   {ratio.low, ratio.high},
                   static_cast<Verdict>(verdict),
                   pairs.size(),
                   pairs.follows_wall(criterion)};
  if (found.by_wall) {
    add_remark(
        found.note,
        fmt::format("this is what a loop of the calls takes, {} against {} each, while the GPU's time changes by {}",
                    precisely(found.b.wall_ns), precisely(found.a.wall_ns),
                    change_in_words(pairs.by_busy().judge(criterion).ratio.value)));
  }
  doubt(found, "B", found.b, Verdict::faster, options);
  doubt(found, "A", found.a, Verdict::slower, options);
  return found;
}

}  // namespace kerntime::library
