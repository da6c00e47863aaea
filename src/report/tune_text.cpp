#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/timing_words.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

using wire::StepOutcome;

std::string sizes_in_code(const Dimensions& sizes) {
  if (sizes[1] == 1 && sizes[2] == 1) return std::to_string(sizes[0]);
  return fmt::format("dim3({})", fmt::join(sizes.begin(), sizes.end() - (sizes[2] == 1 ? 1 : 0), ", "));
}

std::string search_in_words(const wire::Tuning& tuning) {
  const auto steps = std::span(tuning.steps).first(tuning.shapes);
  const auto count = [&](StepOutcome outcome) {
    return static_cast<std::size_t>(std::ranges::count(steps, outcome, &wire::ShapeStep::outcome));
  };
  std::vector<std::string> parts;
  for (const auto& [outcome, words] : {std::pair(StepOutcome::same, "gave the same output"),
                                       {StepOutcome::differs, "gave another output"},
                                       {StepOutcome::refused, "could not be launched"},
                                       {StepOutcome::faulted, "crashed"},
                                       {StepOutcome::timed_out, "did not finish in time"},
                                       {StepOutcome::skipped, "would have crashed too"},
                                       {StepOutcome::untried, "did not fit the budget"}}) {
    if (count(outcome) != 0) parts.push_back(fmt::format("{} {}", count(outcome), words));
  }
  if (parts.empty()) return "No other shape can be launched.";
  return fmt::format("Of {}, {}.", counted(steps.size(), "other shape"), fmt::join(parts, ", "));
}

// The quickest shape may have too few threads for the launches or outputs that were not checked.
std::string shapes_held_back(const KernelCase& of, const wire::Tuning& tuning) {
  const wire::ShapeStep* quickest = nullptr;
  double to_beat = 0.95 * (tuning.best_step() != nullptr ? tuning.best_step()->timing : of.replayed).median;
  for (const wire::ShapeStep& step : tuning.steps) {
    if (step.outcome != StepOutcome::same || step.shape.covers(of.shape) || step.timing.median >= to_beat) continue;
    quickest = &step;
    to_beat = step.timing.median;
  }
  if (quickest == nullptr || !tuning.must_cover) return "";
  return fmt::format(
      " {} took {}, but has fewer threads, and {}. Use it only if the kernel loops over its data.",
      line_to_paste(of, quickest->shape), precisely(to_beat),
      of.launches > 1 ? "not every launch was checked" : "nothing shows that it would do all the work on other input");
}

// The quickest, and the quickest that is off by no more than rounding.
std::string shapes_rejected(const KernelCase& of, const wire::Tuning& tuning) {
  constexpr double kMostRounding = 0.05;  // a few steps of the coarsest type
  std::vector<const wire::ShapeStep*> steps;
  for (const wire::ShapeStep& step : tuning.steps) {
    if (step.has_error && step.outcome == StepOutcome::differs) steps.push_back(&step);
  }
  std::ranges::stable_sort(steps, {}, [](const wire::ShapeStep* step) { return step->timing.median; });
  std::string text;
  for (const wire::ShapeStep* step : steps) {
    const bool is_rounding = step->error.share > 0 && step->error.share < kMostRounding;
    if (!text.empty() && !is_rounding) continue;
    text += fmt::format(" {} took {}, but {}.", line_to_paste(of, step->shape), precisely(step->timing.median),
                        step->error.share == 0 ? "gave another output once the input was changed"
                                               : "its output " + error_in_words(step->error.largest));
    if (!is_rounding) continue;
    return text + fmt::format(" If that is only rounding, give --tolerance {:g}.",
                              std::min(kMostRounding, std::pow(10, std::ceil(std::log10(2 * step->error.share)))));
  }
  return text;
}

void write_tuning(Page& page, const KernelCase& of, const wire::Tuning& tuning, double tolerance) {
  const wire::ShapeStep* best = of.obstacle.empty() ? tuning.best_step() : nullptr;
  page.add(label_of(of) + ": ", Style::bold);
  if (!of.obstacle.empty()) {
    page.add("not tuned", Style::warning).end_line();
    return page.paragraph(fmt::format("Refused: {}.", of.obstacle), 2);
  }
  if (best == nullptr) {
    page.add("no faster shape was found").end_line();
  } else {
    page.add(fmt::format("{:.2f}× as fast", 1 / tuning.ratio.value), Style::good);
    page.add(fmt::format(" (95% interval: {:.2f}× to {:.2f}×)", 1 / tuning.ratio.high, 1 / tuning.ratio.low))
        .end_line();
  }
  Rows rows = {{"now", line_to_paste(of, of.shape), precisely(of.replayed.median)}};
  if (best != nullptr) rows.push_back({"paste", line_to_paste(of, best->shape), precisely(best->timing.median)});
  page.table(rows, 2);

  std::string text = search_in_words(tuning);
  if (tuning.varies) text += " The original's own output varies from run to run, within the tolerance.";
  if (best != nullptr) {
    text +=
        fmt::format(" Outputs were compared {}, on this input only{}{}.",
                    tolerance > 0 ? fmt::format("within {:g}", tolerance) : "exactly",
                    of.launches > 1 ? fmt::format(" (launch {} of {})", of.chosen + 1, with_commas(of.launches)) : "",
                    tuning.poisoned_inputs == 0 ? ", and could not be checked with the output overwritten" : "");
    text += " If the sizes change from run to run, work the grid out from them.";
  }
  text += shapes_held_back(of, tuning) + shapes_rejected(of, tuning);
  if (of.by_library) text += fmt::format(" {} makes this launch, so its shape may not be yours to set.", of.place.call);
  page.paragraph(text, 2);
}

}  // namespace

std::string line_to_paste(const KernelCase& kernel, const measure::LaunchShape& shape) {
  std::vector<std::string> parts = {sizes_in_code(shape.grid), sizes_in_code(shape.block)};
  if (kernel.by_library || kernel.facts.has_attributes) {
    return fmt::format("grid = {}, block = {}, shared bytes = {}", parts[0], parts[1], shape.shared_bytes);
  }
  if (shape.shared_bytes != 0 || kernel.facts.names_stream) parts.push_back(std::to_string(shape.shared_bytes));
  if (kernel.facts.names_stream) parts.emplace_back("stream");
  return fmt::format("{}<<<{}>>>", kernel.name(), fmt::join(parts, ", "));
}

std::string to_text(const TuneResults& results, bool colour) {
  Page page(colour);
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    if (i != 0) page.end_line();
    write_tuning(page, results.cases[i], results.tunings[i], results.tolerance);
  }
  return finish(page, {}, results.notes);
}

}  // namespace kerntime
