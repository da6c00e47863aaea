// The functions of kerntime.hpp that use the GPU.
#include <cmath>

#include "library/comparing.hpp"
#include "library/measurement.hpp"
#include "library/output_comparison.hpp"
#include "report/timing_words.hpp"

namespace kerntime {  // NOLINT(modernize-concat-nested-namespaces): clang-format 14 rejects the joined form
inline namespace v2 {

Result time(const std::function<void()>& work, const Options& options) {
  const library::Turn turn;
  library::check_and_warm_up(work, options);
  library::Measurement measurement(options);
  const double budget = options.budget_seconds * measure::kSecond;
  const measure::Goal goal{.precision = options.precision,
                           .patience = budget,
                           .deadline = measure::now() + budget,
                           .load = library::load_for(options, measure::Load::both)};
  library::Samples samples;
  const measure::Timing timing = measurement.time(work, options, goal, samples);
  return measurement.result_of(timing, std::move(samples), options);
}

Comparison compare(const std::function<void()>& a, const std::function<void()>& b, const Options& options) {
  const library::Turn turn;
  const library::OutputComparison outputs(options);
  Comparison found = library::compare_times(a, b, options);
  if (options.outputs.empty()) {
    library::add_remark(found.note, "output not compared: name it in Options::outputs");
  } else {
    const measure::Agreement agreement = outputs.judge(a, b);
    found.same_output = agreement.is_same();
    if (found.same_output && std::isfinite(agreement.largest_error)) found.largest_error = agreement.largest_error;
    if (agreement.kind != measure::Agreement::Kind::same)
      library::add_remark(found.note, "output " + agreement_in_words(agreement));
  }
  if (found.verdict == Verdict::faster && found.b.started_otherwise && !found.same_output) {
    found.verdict = Verdict::unsure;
    library::add_remark(found.note, "B may have stopped doing its work after its first calls");
  }
  if (!found.same_output.value_or(true)) found.verdict = Verdict::differs;
  return found;
}

double copy_ceiling() {
  const library::Turn turn;
  return library::Measurement({}).ceiling();
}

}  // namespace v2
}  // namespace kerntime
