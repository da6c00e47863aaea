// The patch for tune's shapes.
#include <fmt/format.h>

#include "analysis/cases/timing_results.hpp"
#include "base/words.hpp"
#include "patch/checkout.hpp"
#include "patch/edited_files.hpp"
#include "patch/edits.hpp"
#include "patch/patch.hpp"
#include "report/case_words.hpp"

namespace kerntime::patch {
namespace {

Reshaping reshaping_of(const measure::LaunchShape& old, const wire::Tuning& tuning) {
  Reshaping change{old, tuning.best_step()->shape};
  for (const wire::ShapeStep& step : std::span(tuning.steps).first(tuning.shapes)) {
    if (step.outcome != wire::StepOutcome::same) continue;
    for (std::size_t axis = 0; axis < change.checks_bounds.size(); ++axis)
      change.checks_bounds[axis] |= step.shape.extent(axis) > old.extent(axis);
  }
  return change;
}

}  // namespace
}  // namespace kerntime::patch

kerntime::Patch kerntime::write_patch(const TuneResults& results, std::span<const Recording> recordings,
                                      const Repository& repository) {
  using namespace patch;
  Checkout checkout(repository, recordings);
  Patch made;
  Page list(false);
  EditedFiles edited;
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    const KernelCase& kernel = results.cases[i];
    std::string outcome = "changed";
    try {
      if (!kernel.obstacle.empty() || results.tunings[i].best_step() == nullptr)
        throw Declined{"no faster shape was found"};
      if (kernel.by_library || !kernel.place.has_line()) throw Declined{"its launch is on no known line of yours"};
      if (kernel.shares_its_line) throw Declined{"its line also launches other shapes or kernels"};
      const Checkout::File& file = checkout.file_of(kernel.place.stack.front());
      const TextEdits edits =
          reshape_launch(file.source, kernel.place.stack.front().line, reshaping_of(kernel.shape, results.tunings[i]));
      TextEdits& all = edited.of(file);
      all.insert(all.end(), edits.begin(), edits.end());
      ++made.mended;
    } catch (const Declined& declined) {
      outcome = fmt::format("left, since {}", declined.why);
    } catch (const Changed& changed) {
      made.changed_file = changed.path;
    }
    list.add(fmt::format("  {}: {}.", label_of(kernel), outcome)).end_line();
  }
  made.text = fmt::format("kerntime's patch changes {} of {}.\n{}", made.mended,
                          counted(results.cases.size(), "launch"), list.text());
  made.text += edited.diffs();
  return made;
}
