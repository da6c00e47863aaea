// Names the rank that the others wait for, without comparing the clocks of different hosts.
//
// A collective ends on all ranks together, so it is shortest on the one that came last. The nth run of a kernel on one
// rank is taken for its nth on the others. If that is right, the time from the end of the run before is the same on
// every rank, whatever their clocks' offsets. A round in which it is not says nothing.
#include "analysis/jobs/last_arrival.hpp"

#include <cmath>

#include "analysis/jobs/ranks.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr Time kJitter = 20us;  // by which ranks may differ with none of them late

struct Tally {
  std::size_t process = 0, times_last = 0;
  Time waited{}, delay{};
};

struct Rounds {
  std::vector<Tally> tallies;
  std::size_t paired = 0, compared = 0;
  Time elapsed{};      // in the longest series of one kernel
  double squares = 0;  // of every delay
};

using Series = std::vector<const std::vector<Span>*>;  // one kernel's runs, for each tally

void add_round(const Series& series, std::size_t round, Rounds& rounds) {
  std::vector<Time> lengths;
  std::vector<Time> periods;
  for (const std::vector<Span>* runs : series) {
    lengths.push_back((*runs)[round].length());
    periods.push_back((*runs)[round].end - (*runs)[round - 1].end);
  }
  std::vector<Time> sorted = lengths;
  std::ranges::sort(sorted);
  const Time out_of_step = std::ranges::max(periods) - std::ranges::min(periods);
  ++rounds.paired;
  if (out_of_step > kJitter + sorted.back() / 4) return;
  ++rounds.compared;
  for (std::size_t at = 0; at < lengths.size(); ++at) rounds.tallies[at].waited += lengths[at] - sorted.front();

  const Time delay = sorted[1] - sorted[0];
  if (delay <= kJitter || delay <= out_of_step * 2 || delay * 10 <= sorted[1]) return;
  Tally& last = rounds.tallies[static_cast<std::size_t>(std::ranges::min_element(lengths) - lengths.begin())];
  ++last.times_last;
  last.delay += delay;
  rounds.squares += std::pow(static_cast<double>(delay.count()), 2);
}

Rounds compare(std::span<const Collectives> all, const std::vector<std::size_t>& processes) {
  Rounds rounds;
  for (const std::size_t process : processes) rounds.tallies.push_back({process});
  for (const auto& [kernel, first] : all[processes.front()].meetings) {
    Series series;
    std::size_t shared = first.size();
    for (const std::size_t process : processes) {
      const auto runs = all[process].meetings.find(kernel);
      shared = runs == all[process].meetings.end() ? 0 : std::min(shared, runs->second.size());
      if (shared != 0) series.push_back(&runs->second);
    }
    for (std::size_t round = 1; round < shared; ++round) add_round(series, round, rounds);
    if (shared != 0) rounds.elapsed = std::max(rounds.elapsed, first[shared - 1].end - first.front().end);
  }
  return rounds;
}

// Its lead must be most of all lateness, matter to the run, and be three standard deviations from what ranks that are
// late by chance would give. The last takes nine rounds or more, and rules out one long pause.
bool is_clear(const Tally& worst, const Rounds& rounds) {
  Time others = -worst.delay;
  for (const Tally& tally : rounds.tallies) others += tally.delay;
  return worst.delay > others * 3 && worst.delay * 50 >= rounds.elapsed &&
         static_cast<double>((worst.delay - others).count()) >= 3 * std::sqrt(rounds.squares);
}

using Obstacle = Arrival::Obstacle;

Obstacle obstacle(std::span<const Collectives> all, const std::vector<std::size_t>& processes, const Results& results) {
  if (processes.size() < 2) return Obstacle::one_rank;
  const auto has_rank = [&](std::size_t process) { return results.processes[process].rank.has_value(); };
  if (ranks_of(results, processes).size() != static_cast<std::size_t>(std::ranges::count_if(processes, has_rank)))
    return Obstacle::restart;
  if (std::ranges::any_of(all, [](const Collectives& each) { return each.devices > 1; })) return Obstacle::several_gpus;
  if (std::ranges::all_of(all, [](const Collectives& each) { return each.meetings.empty(); }))
    return Obstacle::no_meeting;
  return Obstacle::none;
}

Arrival arrival_of(std::span<const Collectives> all, const std::vector<std::size_t>& processes, Results& results) {
  if (const Obstacle why = obstacle(all, processes, results); why != Obstacle::none) return {why};
  const Rounds rounds = compare(all, processes);
  if (rounds.paired == 0) return {Obstacle::no_repeat};
  if (rounds.compared * 2 <= rounds.paired) return {Obstacle::out_of_step};

  for (const Tally& tally : rounds.tallies) results.processes[tally.process].collectives->waited = tally.waited;
  const Tally& worst = *std::ranges::max_element(rounds.tallies, {}, &Tally::delay);
  if (!is_clear(worst, rounds)) return {.compared = rounds.compared};
  return {Obstacle::none, worst.process, rounds.compared, worst.times_last, worst.delay};
}

}  // namespace

void find_last_arrival(std::span<const Collectives> all, Results& results) {
  std::vector<std::size_t> processes;
  for (std::size_t process = 0; process < all.size(); ++process) {
    if (all[process].use) processes.push_back(process);
  }
  if (!processes.empty()) results.job.arrival = arrival_of(all, processes, results);
}

}  // namespace kerntime
