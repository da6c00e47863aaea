#include <fmt/format.h>

#include "analysis/jobs/ranks.hpp"
#include "base/words.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

using RankRuns = std::vector<std::pair<std::int32_t, std::int32_t>>;

std::string runs_in_words(const RankRuns& runs) {
  constexpr std::size_t kMostRuns = 8;
  std::vector<std::string> parts;
  std::size_t others = 0;
  for (const auto& [first, last] : runs) {
    if (parts.size() == kMostRuns) {
      others += static_cast<std::size_t>(last - first) + 1;
    } else {
      parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
  }
  const bool one = runs.size() == 1 && runs.front().first == runs.front().second;
  return fmt::format("{} {}{}", one ? "rank" : "ranks", fmt::join(parts, ", "),
                     others != 0 ? fmt::format(" and {} more", with_commas(others)) : "");
}

const char* obstacle_in_words(Arrival::Obstacle obstacle) {
  using Obstacle = Arrival::Obstacle;
  switch (obstacle) {
    case Obstacle::none: break;
    case Obstacle::one_rank: return "that takes the collectives of two or more ranks";
    case Obstacle::restart: return "one rank has collectives in several processes, as after a restart";
    case Obstacle::several_gpus: return "one process has collectives on several GPUs";
    case Obstacle::no_meeting:
      return "sends, receives, broadcasts and reductions to one rank need not wait for every rank";
    case Obstacle::no_repeat: return "no collective ran twice on every rank";
    case Obstacle::out_of_step: return "the ranks' collectives do not end in step, so they may not be the same ones";
  }
  return nullptr;
}

}  // namespace

std::string ranks_in_words(const std::set<std::int32_t>& ranks) {
  RankRuns runs;
  for (const std::int32_t rank : ranks) {
    if (runs.empty() || runs.back().second != rank - 1) runs.emplace_back(rank, rank);
    runs.back().second = rank;
  }
  return runs_in_words(runs);
}

std::string missing_ranks_in_words(const Job& job) {
  return runs_in_words(job.missing) + (job.size ? fmt::format(" of this job's {}", with_commas(*job.size)) : "");
}

std::string processes_in_words(const Results& results, std::span<const std::size_t> processes) {
  constexpr std::size_t kMostNames = 2;
  if (processes.size() == 1) return results.processes[processes.front()].name;
  std::vector<std::string> parts;
  for (const std::size_t process : processes) {
    if (!results.processes[process].rank) parts.push_back(results.processes[process].name);
  }
  if (parts.size() > kMostNames) parts = {counted(parts.size(), "process")};
  if (const std::set<std::int32_t> ranks = ranks_of(results, processes); !ranks.empty())
    parts.insert(parts.begin(), ranks_in_words(ranks));
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::string who_has(const Finding& finding, const Results& results) {
  if (results.processes.size() < 2 || finding.processes.empty()) return "";
  const std::string who = processes_in_words(results, finding.processes);
  if (finding.processes.size() == 1) return fmt::format("Found in {} only.", who);
  return fmt::format("Found in {}, {} in all. The figures are from {}.", who, counted(finding.count, "time"),
                     results.processes[finding.process].name);
}

std::string sentence_of(const Arrival& arrival, const Results& results) {
  if (const char* why = obstacle_in_words(arrival.obstacle))
    return fmt::format("Which rank arrives last was not judged: {}.", why);
  const std::string compared = counted(arrival.compared, "collective");
  if (!arrival.last) return fmt::format("No rank is clearly the last to arrive, in {} compared.", compared);
  return fmt::format(
      "The last to arrive{} is {}: in {} of {}, it kept all the others waiting, for {} in all. Look at what it does "
      "before them.",
      results.job.missing.empty() ? "" : ", of the ranks that are here,", results.processes[*arrival.last].name,
      with_commas(arrival.times_last), compared, in_words(arrival.delay));
}

std::string other_hosts_warning(std::string_view launcher) {
  return fmt::format(
      "{0} may start ranks on other hosts, where this kerntime cannot see them. To record every rank, put kerntime "
      "inside: {0} ... kerntime run -o DIR/ -- PROGRAM.",
      launcher);
}

}  // namespace kerntime
