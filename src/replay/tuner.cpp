#include "replay/tuner.hpp"

#include <algorithm>

#include "measure/comparison.hpp"
#include "replay/output_check.hpp"

namespace kerntime::replay {
namespace {

using measure::kMillisecond;
using wire::ShapeStep;
using wire::StepOutcome;

constexpr std::size_t kFinalists = 4, kRounds = 6;

class Search {
 public:
  Search(Replay& replay, wire::Tuning& tuning, double tolerance, double deadline)
      : replay_(replay), tuning_(tuning), check_(replay, tuning, tolerance, deadline), deadline_(deadline) {
    if (tuning.shapes != 0) return;
    for (const measure::LaunchShape& shape : candidate_shapes(replay.launch().shape(), replay.launch().limits())) {
      tuning.steps[tuning.shapes++].shape = shape;
    }
  }

  // A rough time is enough to find the few shapes that deserve a close one.
  void screen(double time_of_one_run) {
    const double until = deadline_ - (deadline_ - measure::now()) / 4;
    for (ShapeStep& step : steps()) {
      if (measure::now() + 3 * time_of_one_run > until) return;
      if (step.outcome == StepOutcome::untried && would_crash(step.shape)) step.outcome = StepOutcome::skipped;
      if (step.outcome != StepOutcome::untried) continue;
      examine(step, {.precision = 0.02,
                     .fewest = 6,
                     .patience = 0,
                     .deadline = std::min(until, measure::now() + 20 * kMillisecond)});
    }
  }

  // The best is measured afresh against the original, so that its luck in the search is not part of the speed-up.
  void choose(const measure::Timing& original) {
    std::vector<ShapeStep*> finalists;
    for (ShapeStep& step : steps()) {
      const bool may_win =
          step.outcome == StepOutcome::same && (!tuning_.must_cover || step.shape.covers(replay_.launch().shape()));
      if (may_win && step.timing.median < original.median) finalists.push_back(&step);
    }
    const auto time_of = [](const ShapeStep* step) { return step->timing.centre; };
    std::ranges::stable_sort(finalists, {}, time_of);
    finalists.resize(std::min(finalists.size(), kFinalists));
    for (ShapeStep* step : finalists) {
      if (measure::now() < deadline_) examine(*step, part_of_the_rest(3 * kFinalists));
    }
    std::erase_if(finalists, [](const ShapeStep* step) { return step->outcome != StepOutcome::same; });
    if (!finalists.empty()) set_against_original(**std::ranges::min_element(finalists, {}, time_of));
  }

  // The quickest of the rejected shapes has usually skipped work. One that is off only by rounding is likelier to keep
  // all its threads, or all its blocks.
  void measure_errors(const measure::Timing& original) {
    const double to_beat = (tuning_.best_step() != nullptr ? tuning_.best_step()->timing : original).median;
    std::vector<ShapeStep*> rejected;
    for (ShapeStep& step : steps()) {
      if (step.outcome == StepOutcome::differs && step.timing.median < to_beat) rejected.push_back(&step);
    }
    std::ranges::stable_sort(rejected, {}, [](const ShapeStep* step) { return step->timing.median; });
    std::size_t covering = 0;
    std::size_t on_the_same_grid = 0;
    for (ShapeStep* step : rejected) {
      const measure::LaunchShape& own = replay_.launch().shape();
      const bool may_be_right = step->shape.grid == own.grid ? on_the_same_grid++ < kFinalists
                                                             : step->shape.covers(own) && covering++ < kFinalists;
      if (step != rejected.front() && (!may_be_right || measure::now() > deadline_)) continue;
      step->outcome = StepOutcome::running;
      const std::optional<measure::Difference> error = check_.error_of(step->shape);
      step->outcome = StepOutcome::differs;
      step->has_error = error.has_value();
      step->error = error.value_or(measure::Difference());
    }
  }

 private:
  [[nodiscard]] std::span<ShapeStep> steps() { return {tuning_.steps.data(), tuning_.shapes}; }

  // Each crash costs a process, and a kernel with no bounds check crashes on every grid that is large enough.
  [[nodiscard]] bool would_crash(const measure::LaunchShape& shape) {
    const auto threads = [](const measure::LaunchShape& of) { return of.blocks() * of.threads_in_block(); };
    const double usual = threads(replay_.launch().shape());
    return std::ranges::any_of(steps(), [&](const ShapeStep& other) {
      return other.outcome == StepOutcome::faulted && threads(other.shape) > 1.05 * usual &&
             threads(shape) >= threads(other.shape);
    });
  }

  [[nodiscard]] measure::Goal part_of_the_rest(std::size_t parts) const {
    const double now = measure::now();
    return {.patience = 20 * kMillisecond, .deadline = now + (deadline_ - now) / static_cast<double>(parts)};
  }

  void examine(ShapeStep& step, const measure::Goal& goal) {
    step.outcome = StepOutcome::running;
    const auto [outcome, changes] = check_.check(step.shape);
    if (outcome != StepOutcome::refused) step.timing = replay_.time(step.shape, changes, goal);
    step.outcome = outcome;
  }

  void set_against_original(ShapeStep& best) {
    best.outcome = StepOutcome::running;
    const OutputCheck::Result checked = check_.check(best.shape);  // once more, in case it passed by winning a race
    const StepOutcome outcome = checked.outcome;
    measure::Pairs pairs;
    while (outcome == StepOutcome::same && pairs.size() < kRounds && (pairs.size() < 2 || measure::now() < deadline_)) {
      const measure::Goal goal = part_of_the_rest(2 * (kRounds - pairs.size()));
      pairs.measure([&] { return replay_.time(replay_.launch().shape(), check_.changes_of_original(), goal); },
                    [&] { return replay_.time(best.shape, checked.changes, goal); });
    }
    best.outcome = outcome;
    if (outcome != StepOutcome::same || pairs.ratio(0.05).high >= 1) return;
    tuning_.ratio = pairs.ratio(0.05);
    tuning_.best = static_cast<std::int32_t>(&best - tuning_.steps.data());
  }

  Replay& replay_;
  wire::Tuning& tuning_;
  OutputCheck check_;
  double deadline_;
};

}  // namespace

void tune(Replay& replay, wire::Tuning& tuning, const wire::Target& target, double tolerance, double deadline) {
  tuning.must_cover |= target.stands_for_others;
  Search search(replay, tuning, tolerance, deadline);
  search.screen(target.timing.median);
  if (tuning.shapes != 0 && tuning.steps.front().outcome == StepOutcome::untried) {
    throw Declined("the budget was spent before any shape was tried. Give a larger --budget");
  }
  search.choose(target.timing);
  search.measure_errors(target.timing);
}

}  // namespace kerntime::replay
