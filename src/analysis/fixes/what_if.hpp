// What a fix would gain: the recorded calls are played again on paper, with the fix and without.
//
// The recording is first taken apart into lengths that a fix leaves alone: the host's time between calls, each call's
// own cost, the delay before work starts on an idle GPU, its length, and the delay before a wait returns. The
// recorder's costs are taken out of those. A simulation then puts them together again under the streams' order.
// Comparing two simulations, and not a simulation with the recording, cancels most of the model's error.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/facts.hpp"
#include "analysis/results.hpp"

namespace kerntime {

struct Prediction {
  std::optional<Time> gain;
  // What each run of a clock timer would read, if a fix lies inside it. These rest on the simulation with the fixes
  // alone.
  std::unordered_map<const Timer*, Time> readings;
};

class WhatIf {
 public:
  explicit WhatIf(const Facts& facts);

  // Unknown without GPU times, and where several threads use the GPU: what they wait on in each other is not seen.
  [[nodiscard]] std::optional<Time> gain(std::span<const Edit* const> edits) const;
  [[nodiscard]] Prediction predict(std::span<const Edit* const> edits) const;

 private:
  // Work that fills one of these leaves no room beside it.
  enum class Engine : std::uint8_t { none, multiprocessors, upload, download };

  struct Step {
    Time before{};                    // host time since the last call
    Time cost{};                      // of the call itself; for one that waits, from the end of its work to its return
    Time latency{}, gap{}, length{};  // its start comes `latency` after the call, and `gap` after earlier work
    Engine engine = Engine::none;
    bool waits = false;
    bool starts_up = false;  // that happens once and may wait for the GPU, so no fix is credited with hiding it
  };

  enum class Change : std::uint8_t { none, removed, unblocked, graphed };

  struct ClockRead {
    CallId call;
    Time at{};
    std::size_t changes_before = 0;
  };

  struct Simulation {
    Time end{};
    std::vector<ClockRead> reads;  // in order
  };

  void take_apart();
  [[nodiscard]] Engine engine_of(const Call& call) const;
  [[nodiscard]] Table<Call, Change> changes_of(std::span<const Edit* const> edits) const;
  [[nodiscard]] Time gain_of(const Simulation& simulated) const { return Span{simulated.end, unchanged_}.length(); }
  [[nodiscard]] Simulation simulate(const Table<Call, Change>& changes) const;
  [[nodiscard]] std::optional<Time> reading_of(const Timer& timer, const Simulation& simulated) const;

  const Facts& facts_;
  CallId first_;
  Table<Call, Step> steps_;
  Time unchanged_{};
};

}  // namespace kerntime
