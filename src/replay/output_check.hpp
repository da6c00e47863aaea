// Whether a launch in another shape gives the original's output.
//
// The program's own input is not enough. Where the output already holds the right values, as after a warm-up, a shape
// that skips part of the work would pass. So each shape also runs with each output overwritten first. Nor does an
// input always need all the work, as when a search finds its answer early. So a shape with fewer threads also runs with
// the far end of each large array changed. Any memory makes a fair input, because the original runs on the same.
#pragma once

#include "replay/replay.hpp"

namespace kerntime::replay {

class OutputCheck {
 public:
  // Throws Declined if no shape could be judged. Notes its steps in `tuning`, and leaves out those that failed before.
  OutputCheck(Replay& replay, wire::Tuning& tuning, double tolerance, double deadline);

  struct Result {
    wire::StepOutcome outcome;
    Chunks changes;  // on the program's own input
  };
  Result check(const measure::LaunchShape& shape);

  // On the program's own input. Nothing, if too much differs to read.
  std::optional<measure::Difference> error_of(const measure::LaunchShape& shape);

  [[nodiscard]] const Chunks& changes_of_original() const { return inputs_.front().changes; }

 private:
  struct Input {
    std::vector<Fill> fills;
    bool is_far_end = false;
    Digests output;
    Chunks changes;
    Contents contents;     // of the changed chunks, if there is a tolerance
    bool written = false;  // the original changes this input
  };

  Input run_original(const std::vector<Fill>& fills);
  std::optional<Digests> run(const measure::LaunchShape& shape, const std::vector<Fill>& fills);
  [[nodiscard]] measure::Difference difference_in(const Chunks& chunks, const Contents& a, const Contents& b) const;
  bool agrees(const Input& input, const Digests& output, const Chunks& ignored = {});
  void require_repeatable(wire::Tuning& tuning);
  [[nodiscard]] std::vector<std::vector<Fill>> possible_outputs() const;
  void add_poisoned_inputs(wire::Tuning& tuning, double deadline);
  bool add_far_end(const Fill& fill);
  bool add_far_ends(double deadline);

  Replay& replay_;
  Snapshot& snapshot_;
  double tolerance_;
  std::vector<Input> inputs_;
};

}  // namespace kerntime::replay
