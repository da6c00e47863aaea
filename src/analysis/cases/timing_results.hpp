// What bench, tune and compare conclude.
#pragma once

#include "analysis/cases/kernel_cases.hpp"
#include "measure/comparison.hpp"

namespace kerntime {

// Which of a program's kernels some results hold.
struct Selection {
  bool is_known = true;  // the first release did not save it
  std::string pattern;   // empty for the costliest
  double left_out = 0;   // the time in place of the others, if there is no pattern
};

struct BenchResults {
  std::string command;
  bool warm = false;
  std::vector<KernelCase> cases;
  std::vector<Note> notes;
  Selection selection;
  double kernel_time = 0;  // of all the program's launches, in place
  bool sustained = false;
  bool lists_counters = false, lists_causes = false;
};

struct TuneResults : BenchResults {
  double tolerance = 0;
  std::vector<wire::Tuning> tunings;  // one for each case. A case with an obstacle was not tuned
};

enum class OutputBasis : std::uint8_t {
  not_rerun,
  compared,
  not_replayed,
  writes_nothing,
  other_arrays,
  other_inputs,
  intermediate,
  too_large
};

struct OutputVerdict {
  OutputBasis basis = OutputBasis::not_rerun;
  measure::Agreement agreement;  // if they were compared
  std::string obstacle;          // if one was not replayed

  [[nodiscard]] std::optional<bool> same() const {
    return basis == OutputBasis::compared ? agreement.is_same() : std::nullopt;
  }
};

struct Total : measure::Judgement {
  double a_time = 0, b_time = 0;
  bool may_be_partial = false;  // a saved side may lack kernels, which would change the verdict
};

struct Compared : measure::Judgement {
  KernelCase a, b;
  double a_time = 0, b_time = 0;
  std::vector<double> a_runs, b_runs;  // each run's time, in pairs
  std::size_t pairs = 0;               // of runs; 0 for saved results
  bool replayed = false;
  std::vector<std::string> reasons;
  OutputVerdict output;
};

struct CompareResults {
  std::string a, b;
  double threshold = 0;  // a share
  std::optional<double> tolerance;
  bool paired = true;
  std::optional<Total> total;
  std::vector<Compared> results;
  std::vector<KernelCase> only_in_a, only_in_b;
  std::vector<Note> notes;
};

}  // namespace kerntime
