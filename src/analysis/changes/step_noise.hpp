// How far apart the steps of two runs can be by chance.
//
// Neighbouring steps are alike, so the noise within a run is taken from blocks of them. All the steps of a run also
// share its luck, which no statistic of one run can show. That is allowed for by what runs are known to do.
#pragma once

#include "analysis/changes/compared_run.hpp"
#include "measure/comparison.hpp"

namespace kerntime {

// More blocks would be too short to be independent, and fewer would say too little of their spread.
inline constexpr std::size_t kStepBlocks = 12;

// The same host work has taken half as long again in another run. Copies and collectives follow the host.
inline constexpr double kHostBetweenRuns = 1.75;

// Shares by which all of a step's kernels, and those of one line, differ between runs. One kernel's time depends more
// on where its memory lands.
inline constexpr double kKernelsBetweenRuns = 0.007, kLineBetweenRuns = 0.02;

// In nanoseconds for one step.
struct StepNoise {
  double within = 0;                    // what the noise within the runs can make of the difference
  double a_by_host = 0, b_by_host = 0;  // what a slow host may have added to each side
  double a_uneven = 0, b_uneven = 0;    // by which the mean step is longer than the median
};

struct StepJudgement : measure::Judgement {
  StepNoise noise;
  double mean_ratio = 1;
  bool mean_disagrees = false;  // which made it unsure
};

// Both runs must have steps.
StepJudgement judge_steps(const ComparedRun& a, const ComparedRun& b, double threshold);

}  // namespace kerntime
