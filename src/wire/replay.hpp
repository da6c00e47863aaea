// The plan for a rerun that replays launches, and the place where the results are left.
//
// The runner maps the file and names it in KERNTIME_REPLAY_PLAN. It is a ReplayPlan, its Targets, a Tuning for each if
// the plan tunes, Outputs for each if it captures them, and then the names. A replay may crash or hang the process, so
// each step is noted before it is taken. The runner ends a process that is overdue, and the next one goes on from
// there.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "measure/counters.hpp"
#include "measure/difference.hpp"
#include "measure/rates.hpp"
#include "measure/sampler.hpp"
#include "measure/shapes.hpp"
#include "measure/timing.hpp"
#include "wire/outputs.hpp"

namespace kerntime::wire {

inline constexpr const char* kReplayPlanVariable = "KERNTIME_REPLAY_PLAN";

// Ends in a zero.
struct Sentence {
  std::array<char, 320> text{};

  void set(std::string_view words) { text[words.copy(text.data(), text.size() - 1)] = '\0'; }
  [[nodiscard]] std::string_view view() const {
    return {text.data(), std::string_view(text.data(), text.size()).find('\0')};
  }
};

// What may explain a kernel's time.
struct KernelFacts {
  bool known = false, uses_host_memory = false;
  std::uint32_t registers = 0, static_shared_bytes = 0, local_bytes = 0;
  double occupancy = 0, waves = 0;
  std::uint64_t code = 0;                             // a digest of the instructions, or 0
  bool names_stream = false, has_attributes = false;  // how it is launched
  bool launches_work = false;                         // of its own, which its time in place leaves out
  measure::Card card;
};

enum class TargetState : std::uint32_t { facts_only, pending, running, done, declined };

// A launch: the one that has `occurrence` others of its name and shape before it, in the process with that number.
struct Target {
  std::uint32_t process = 0, name_start = 0, name_bytes = 0;
  std::uint64_t occurrence = 0;
  measure::LaunchShape shape;
  // For a kernel of a graph: how many launches of graphs come before. `occurrence` then counts within that graph.
  std::optional<std::uint64_t> graph_launch;
  double longest = 0, ahead = 0;  // in the first run: its own time, and that of the work queued before it

  bool stands_for_others = false;  // its call site makes other launches, on inputs that no shape is checked on

  TargetState state = TargetState::pending;
  std::int32_t pid = 0;
  double overdue_at = 0;
  Sentence reason;  // why it was declined. While it runs, the reason if it should never finish
  bool out_of_memory = false;
  std::uint64_t spilled_bytes = 0;
  KernelFacts facts;
  measure::Counters counters;
  measure::Timing timing;
};

enum class StepOutcome : std::uint32_t { untried, skipped, running, same, differs, refused, faulted, timed_out };

struct ShapeStep {
  measure::LaunchShape shape;
  StepOutcome outcome = StepOutcome::untried;
  measure::Timing timing;
  bool has_error = false;  // for a few of the quickest that differ: how far they are off on the program's own input
  measure::Difference error;
};

struct Tuning {
  std::array<StepOutcome, 16> poisonings{};
  std::uint32_t poisoned_inputs = 0;
  StepOutcome far_ends = StepOutcome::untried;  // `same` if the original was seen at the end of each large array
  bool must_cover = false;  // no check would show that a shape with fewer threads does all the work, so none can win
  bool varies = false;      // the original's own output does, within the tolerance
  std::uint32_t shapes = 0;
  std::array<ShapeStep, measure::kMostShapes> steps{};
  std::int32_t best = -1;  // the step that beat the original, if one did
  measure::Ratio ratio;    // its time over the original's

  [[nodiscard]] const ShapeStep* best_step() const {
    return best >= 0 ? &steps.at(static_cast<std::size_t>(best)) : nullptr;
  }
};

// Each needs a process of its own: the tools exclude each other, and any of them would disturb a timing.
enum class Look : std::uint8_t { none, accesses, counters, stalls };

struct ReplayPlan {
  std::uint32_t targets = 0, name_bytes = 0;
  bool tunes = false, warm = false, may_use_cupti = true;
  Look look = Look::none;  // in place of a timing
  bool captures = false;   // it keeps outputs, and times nothing
  double tolerance = 0;
  measure::Goal goal;

  double budget_left = 0;
  std::uint32_t processes = 0;  // that have called CUDA so far
  std::uint64_t value_bytes = 0;
  Sentence why_no_cupti;

  [[nodiscard]] std::span<Target> all_targets() { return {reinterpret_cast<Target*>(this + 1), targets}; }
  [[nodiscard]] std::span<Tuning> tunings() {
    return {reinterpret_cast<Tuning*>(all_targets().data() + targets), tunes ? targets : 0};
  }
  [[nodiscard]] std::span<Outputs> outputs() {
    return {reinterpret_cast<Outputs*>(tunings().data() + tunings().size()), captures ? targets : 0};
  }
  [[nodiscard]] char* names() { return reinterpret_cast<char*>(outputs().data() + outputs().size()); }
  [[nodiscard]] std::size_t bytes() const {
    const std::size_t each = sizeof(Target) + (tunes ? sizeof(Tuning) : 0) + (captures ? sizeof(Outputs) : 0);
    return sizeof *this + targets * each + name_bytes;
  }
};

}  // namespace kerntime::wire
