#include "experiments/compare_runs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/cases/case_choice.hpp"
#include "analysis/cases/case_pairing.hpp"
#include "experiments/compare_outputs.hpp"
#include "experiments/stop_requests.hpp"
#include "measure/statistics.hpp"

namespace kerntime {
namespace {

using measure::Pairs;

struct Contest {
  Compared& result;
  Pairs pairs{};
  bool over = false;

  [[nodiscard]] bool varies() const { return result.a.varies || result.b.varies; }

  // Like is compared with like: if either side cannot be replayed, both are timed in place.
  [[nodiscard]] bool replays() const { return result.a.obstacle.empty() && result.b.obstacle.empty(); }

  [[nodiscard]] bool leaves_work_out() const {
    return !replays() && (result.a.facts.launches_work || result.b.facts.launches_work);
  }

  [[nodiscard]] measure::Timing timing_of(const KernelCase& side) const {
    if (replays()) return side.replayed;
    if (!varies() || side.in_place.samples == 0) return side.in_place;
    return {.centre = side.total / side.in_place.samples};
  }
};

// All the work of whole runs, in place, so that nothing depends on which kernel answers to which.
class TotalContest {
 public:
  TotalContest(const TotalRequest& request, const measure::Criterion& criterion)
      : request_(request), criterion_(criterion), over_(!request.is_wanted) {}

  [[nodiscard]] bool is_over() const { return over_; }

  void add(const Survey& a, const Survey& b, const std::vector<Compared>& kernels) {
    const auto time_of = [&](const Survey& run) {
      return request_.pattern.empty() ? run.busy : time_of_matching(run.kernels, request_.pattern);
    };
    double one = time_of(a);
    double other = time_of(b);
    for (const Compared& each : kernels) one += each.a.unrecorded(), other += each.b.unrecorded();
    over_ = one <= 0 || other <= 0;
    if (over_) return;
    pairs_.add({.centre = one}, {.centre = other});
    a_runs_.push_back(one);
    b_runs_.push_back(other);
    // Copies vary by more than the threshold, and many more runs would seldom make such a total clear.
    constexpr std::size_t kMostWithoutGate = 10;
    over_ = pairs_.is_enough(criterion_) || (!request_.is_gated && pairs_.size() == kMostWithoutGate);
  }

  [[nodiscard]] std::optional<Total> result() const {
    if (pairs_.size() == 0) return std::nullopt;
    return Total{pairs_.judge(criterion_), measure::summarize(a_runs_).median, measure::summarize(b_runs_).median};
  }

 private:
  const TotalRequest& request_;
  measure::Criterion criterion_;
  bool over_;
  Pairs pairs_;
  std::vector<double> a_runs_, b_runs_;
};

class Rounds {
 public:
  Rounds(TimedProgram& a, TimedProgram& b, ReplaySettings settings, const TotalRequest& total, CompareResults& results)
      : a_(a),
        b_(b),
        settings_(std::move(settings)),
        results_(results),
        progress_(std::exchange(settings_.progress, {})),
        criterion_{results.threshold, results.results.size() + (total.is_wanted ? 1 : 0)},
        total_(total, criterion_) {
    contests_.reserve(results.results.size());
    for (Compared& each : results.results) contests_.push_back({each});
    // Processes differ by more than this many samples leave in doubt, so time is better spent on more of those.
    settings_.goal = {.precision = 0.05, .fewest = 32, .patience = 50 * measure::kMillisecond};
  }

  void run(const Inquiry& inquiry) {
    const double deadline = measure::now() + settings_.budget;
    settings_.budget = std::max(settings_.budget / (2 * Pairs::kFewest), 5 * measure::kSecond);  // for one run
    compare_outputs(a_, b_, settings_, results_);
    for (Contest& contest : contests_) {
      if (!contest.varies() || !contest.result.a.obstacle.empty()) continue;
      contest.result.a.obstacle = contest.result.b.obstacle =
          "its launches differ too much for one to stand for all, so their mean counts";
    }
    for (std::size_t round = 0; !is_stopped() && !(total_.is_over() && std::ranges::all_of(contests_, &Contest::over));
         ++round) {
      if (round >= Pairs::kFewest && round % 2 == 0 && measure::now() > deadline) {
        results_.notes.push_back(
            {"budget", "The budget was spent before every verdict was clear. Give a larger --budget."});
        break;
      }
      if (progress_) progress_(1 - std::pow(0.8, round));
      play(round);
    }
    if (inquiry.is_made()) {
      in_turn(0, &Contest::replays, [&](TimedProgram& program, const std::vector<KernelCase*>& cases) {
        program.explain(cases, settings_, inquiry);
      });
    }
    results_.total = total_.result();
    doubt_unrecorded_total();
    for (Contest& contest : contests_) conclude(contest);
  }

 private:
  [[nodiscard]] bool is_stopped() const { return !a_.runner().may_rerun() || !b_.runner().may_rerun(); }

  // Calls `visit` for each program, with its side of the contests that `wanted` picks.
  void in_turn(std::size_t round, const std::function<bool(const Contest&)>& wanted,
               const std::function<void(TimedProgram&, const std::vector<KernelCase*>&)>& visit) {
    std::array<std::vector<KernelCase*>, 2> sides;
    for (Contest& contest : contests_) {
      if (!wanted(contest)) continue;
      sides[0].push_back(&contest.result.a);
      sides[&a_ == &b_ ? 0 : 1].push_back(&contest.result.b);
    }
    for (const std::size_t side : {round % 2, 1 - round % 2}) {
      if (!sides[side].empty() && !is_stopped()) visit(side == 0 ? a_ : b_, sides[side]);
    }
  }

  void play(std::size_t round) {
    settings_.always_describe = round == 0;
    in_turn(
        round,
        [&](const Contest& contest) {
          return !contest.over && (contest.replays() || (round == 0 && !contest.result.a.is_range()));
        },
        [&](TimedProgram& program, const std::vector<KernelCase*>& cases) { program.replay(cases, settings_); });
    time_in_place(round);
    if (is_stopped()) return;

    for (Contest& contest : contests_) {
      if (contest.over) continue;
      Compared& result = contest.result;
      if (std::exchange(result.replayed, contest.replays()) != contest.replays()) {
        contest.pairs = {};
        result.a_runs.clear();
        result.b_runs.clear();
      }
      const measure::Timing a = contest.timing_of(result.a);
      const measure::Timing b = contest.timing_of(result.b);
      contest.over = a.centre <= 0 || b.centre <= 0;
      if (contest.over) continue;
      contest.pairs.add(a, b);
      result.a_runs.push_back(a.centre);
      result.b_runs.push_back(b.centre);
      contest.over = contest.pairs.is_enough(criterion_);
    }
  }

  // One recorded run of each program serves the total, and the kernels that are not replayed.
  void time_in_place(std::size_t round) {
    const auto wanted = [](const Contest& contest) { return !contest.over && !contest.replays(); };
    if (total_.is_over() && std::ranges::none_of(contests_, wanted)) return;
    std::array<std::optional<Survey>, 2> runs;
    for (const std::size_t side : {round % 2, 1 - round % 2}) {
      if (!is_stopped() && (side == 0 || &a_ != &b_)) runs.at(side) = (side == 0 ? a_ : b_).survey_again();
    }
    if (is_stopped()) return;
    const Survey& of_a = runs[0].value();
    const Survey& of_b = runs[&a_ != &b_ ? 1 : 0].value();
    if (!total_.is_over()) total_.add(of_a, of_b, results_.results);
    for (Contest& contest : contests_) {
      if (wanted(contest)) take_time(contest.result.a, of_a), take_time(contest.result.b, of_b);
    }
  }

  static void take_time(KernelCase& each, const Survey& run) {
    const std::vector<KernelCase>& all = each.is_range() ? run.ranges : run.kernels;
    const auto found = std::ranges::find_if(all, [&](const KernelCase& other) { return each.is_same_as(other); });
    each.in_place = found != all.end() ? found->in_place : measure::Timing();
    if (found != all.end()) each.total = found->total;
  }

  void doubt_unrecorded_total() {
    const bool is_all_replayed =
        results_.only_in_a.empty() && results_.only_in_b.empty() && std::ranges::all_of(contests_, &Contest::replays);
    if (!results_.total || is_all_replayed || !(a_.found().has_unrecorded_work || b_.found().has_unrecorded_work))
      return;
    results_.total->verdict = measure::Verdict::unsure;
    results_.notes.push_back({"unrecorded-work",
                              "Some kernels may launch work of their own, which only a replay times. Not all were "
                              "replayed, so the total may leave work out."});
  }

  void conclude(Contest& contest) const {
    Compared& result = contest.result;
    result.reasons = differences_between(result.a, result.b);
    result.pairs = contest.pairs.size();
    if (result.pairs != 0) {
      static_cast<measure::Judgement&>(result) = contest.pairs.judge(criterion_);
      result.a_time = measure::summarize(result.a_runs).median;
      result.b_time = measure::summarize(result.b_runs).median;
    }
    if (contest.leaves_work_out()) {
      result.verdict = measure::Verdict::unsure;
      result.reasons.emplace_back("it launches work of its own, which these times leave out");
    }
    if (result.output.same().value_or(true)) return;
    result.verdict = measure::Verdict::differs;
    if (results_.total && results_.total->verdict != measure::Verdict::slower) results_.total->verdict = result.verdict;
  }

  TimedProgram &a_, &b_;
  ReplaySettings settings_;
  CompareResults& results_;
  Progress progress_;
  measure::Criterion criterion_;
  TotalContest total_;
  std::vector<Contest> contests_;
};

}  // namespace

void compare_in_turns(TimedProgram& a, TimedProgram& b, const ReplaySettings& settings, const TotalRequest& total,
                      const Inquiry& inquiry, CompareResults& results) {
  const double needed = Pairs::kFewest * (a.found().gpu_time + (&a != &b ? b.found().gpu_time : 0));
  std::string obstacle = budget_advice(needed);
  if (needed <= settings.budget) {
    const StopRequests noted;
    const std::vector<Compared> first_runs = results.results;
    Rounds(a, b, settings, total, results).run(inquiry);
    const Rerunner& declined = (a.runner().obstacle() ? a : b).runner();
    if (!declined.obstacle()) return;
    obstacle = declined.why_not_rerun();
    results.results = first_runs;
    results.total.reset();
  }
  for (Compared& each : results.results) each.a.obstacle = obstacle;
  judge_unpaired(results);
}

}  // namespace kerntime
