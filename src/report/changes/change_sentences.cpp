#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/changes/step_noise.hpp"
#include "base/words.hpp"
#include "report/changes/changes.hpp"
#include "report/sentences/sentences.hpp"
#include "report/timing_words.hpp"

namespace kerntime {
namespace {

// "A has no", "B has no" or "Neither run has".
const char* who_lacks(bool a_has, bool b_has) {
  if (a_has == b_has) return "Neither run has";
  return a_has ? "B has no" : "A has no";
}

std::string loop_in_words(const ComparedRun& run) {
  const StepSummary& steps = run.results.steps.value();
  return fmt::format("{} of {}, each with {}", counted(steps.count, "step"), in_words(steps.median),
                     counted((run.loop.pieces + steps.count / 2) / steps.count, "GPU operation"));
}

std::string reason_for_width(const RunChanges& changes) {
  const auto is_gpu_bound = [](const ComparedRun& run) { return run.results.steps->bound == Bound::gpu; };
  if (is_gpu_bound(changes.a) && is_gpu_bound(changes.b)) {
    if (std::min(changes.a.results.steps->count, changes.b.results.steps->count) < kStepBlocks)
      return "There are too few steps to tell the change from their noise. Record a hundred or more.";
    return "The change is too close to the threshold, for the noise in the steps and for what the host's speed can "
           "do between two runs.";
  }
  return "Much of the step is host work or copies, whose speed differs by tens of percent between runs of the same "
         "program. Two recordings can show only a large change in that part.";
}

}  // namespace

std::string headline_of(const RunChanges& changes) {
  if (!changes.has_times()) return "Nothing could be compared.";
  const measure::Ratio& ratio = changes.total.ratio;
  const std::string interval = interval_in_words(ratio);
  return fmt::format("{}: {}, {}{}, from {} to {}.", changes.is_by_step() ? "Step" : "First to last GPU work",
                     name_of(changes.total.verdict), change_in_words(ratio.value),
                     changes.is_by_step() && interval != "?" ? " (" + interval + ")" : "",
                     precisely(static_cast<double>(changes.a_time.count())),
                     precisely(static_cast<double>(changes.b_time.count())));
}

std::string reason_for(const RunChanges& changes) {
  const Results& a = changes.a.results;
  const Results& b = changes.b.results;
  constexpr std::string_view kWholeRuns = "The whole runs are shown instead, and one run of each gives no interval.";
  switch (changes.doubt) {
    case Doubt::none: break;
    case Doubt::uneven_steps:
      return fmt::format("That is the median step, but some steps take longer than others, and the mean changed by {}.",
                         change_in_words(changes.mean_ratio));
    case Doubt::other_recorder:
      return "Different profilers made the two recordings, and each adds its own cost. Record both with the same one.";
    case Doubt::other_processes:
      return "The runs differ in how many processes used a GPU, so a step may not do the same work in both.";
    case Doubt::no_steps:
      return fmt::format("{} steps: those need a main loop that gives the GPU the same work at least five times. {}",
                         who_lacks(a.steps && changes.a.loop.pieces != 0, b.steps && changes.b.loop.pieces != 0),
                         kWholeRuns);
    case Doubt::other_level:
      return fmt::format(
          "The steps are not alike: A has {}, and B has {}. One may be an outer loop, or use larger batches. Record "
          "the same number of steps of both. {}",
          loop_in_words(changes.a), loop_in_words(changes.b), kWholeRuns);
    case Doubt::other_code:
      return fmt::format("The steps are not alike: the two main loops mostly run different lines or kernels. {}",
                         kWholeRuns);
    case Doubt::no_gpu_times:
      return fmt::format("{} GPU work with times. kerntime report says what a recording lacks.",
                         who_lacks(a.account.has_value(), b.account.has_value()));
  }
  return changes.total.verdict == measure::Verdict::unsure ? reason_for_width(changes) : "";
}

std::vector<Note> notes_on(const RunChanges& changes) {
  std::vector<Note> notes;
  const std::vector<std::string>& a_gpus = changes.a.results.summary.devices;
  const std::vector<std::string>& b_gpus = changes.b.results.summary.devices;
  if (!a_gpus.empty() && !b_gpus.empty() && !std::ranges::is_permutation(a_gpus, b_gpus)) {
    notes.push_back({"different-gpus", fmt::format("A ran on {} and B on {}, so a change may be the GPU's and not the "
                                                   "program's.",
                                                   fmt::join(a_gpus, ", "), fmt::join(b_gpus, ", "))});
  }
  for (const auto& [side, run] : {std::pair('A', &changes.a), {'B', &changes.b}}) {
    const Results& results = run->results;
    if (const RunNote* note = cut_short(*run))
      notes.push_back({name_of(note->kind), fmt::format("{}: {}", side, sentence_of(*note, results))});
    if (changes.is_by_step() && results.processes.size() > 1) {
      notes.push_back({"one-process", fmt::format("{}'s steps and lines are those of {}, whose loop is the longest.",
                                                  side, results.processes.at(results.steps->process).name)});
    }
  }
  return notes;
}

}  // namespace kerntime
