// What got slower from one recording to another: the step, its causes and its lines.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/changes/compared_run.hpp"
#include "measure/comparison.hpp"

namespace kerntime {

// Why the times alone do not decide the verdict.
enum class Doubt : std::uint8_t {
  none,
  // The steps are compared.
  uneven_steps,
  other_recorder,
  other_processes,
  // The whole runs are.
  no_steps,
  other_level,
  other_code,
  // Nothing is.
  no_gpu_times,
};

// The verdict of a part is `slower` or `faster` if chance cannot explain its change, and otherwise `unsure`.
struct CauseChange {
  Cost cost = Cost::kernels;
  Time a{}, b{};
  measure::Verdict verdict = measure::Verdict::unsure;

  [[nodiscard]] Time change() const { return b - a; }
};

struct LineShare {
  SourceFrame frame;
  bool is_users = true;
  Time gpu{}, idle{};
};

struct LineChange {
  std::optional<LineShare> a, b;
  Time gpu{}, idle{};  // B's less A's
  Time beyond_chance{};
  measure::Verdict verdict = measure::Verdict::unsure;

  [[nodiscard]] Time change() const { return gpu + idle; }
  [[nodiscard]] const LineShare& latest() const { return b ? *b : a.value(); }
};

// Times are those of one step, or of the whole run if the steps cannot be compared.
struct RunChanges {
  ComparedRun a, b;
  double threshold = 0;
  Doubt doubt = Doubt::none;
  Time a_time{}, b_time{};
  measure::Judgement total;  // whole runs have no interval
  double mean_ratio = 1;     // of the steps
  std::vector<CauseChange> causes;
  std::vector<LineChange> lines;  // both have clear changes first, and then the largest

  [[nodiscard]] bool is_by_step() const { return doubt < Doubt::no_steps; }
  [[nodiscard]] bool has_times() const { return doubt != Doubt::no_gpu_times; }
};

RunChanges changes_between(ComparedRun a, ComparedRun b, double threshold);

// The note that says that the program failed or that its recording lacks a part, or none.
const RunNote* cut_short(const ComparedRun& run);

}  // namespace kerntime
