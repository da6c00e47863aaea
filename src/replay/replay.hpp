// One launch with the program's memory saved round it.
#pragma once

#include "replay/launch.hpp"
#include "replay/snapshot.hpp"
#include "sampling/stopwatch.hpp"

namespace kerntime::replay {

// What replays in one context share.
struct Bench {
  sampling::Stopwatch stopwatch;
  SnapshotBuffers buffers;

  // The program gets its GPU memory back before it asks for more.
  void release() {
    stopwatch.rig().release();
    buffers.saved.release();
  }
};

// Tells the runner how long the next step may take before it ends this process.
void allow(wire::Target& target, double time);
inline constexpr double kAmple = 600 * measure::kSecond;

class Replay {
 public:
  // The GPU must be idle.
  Replay(const wire::ReplayPlan& plan, wire::Target& target, const Launch& launch, std::vector<Region> regions,
         Bench& bench, const sampling::GpuRecords* records);

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] Snapshot& snapshot() { return snapshot_; }

  // Runs it once, on memory as it is, and gives the memory afterwards. Nothing, if the driver refuses the shape.
  std::optional<Digests> run_once(const measure::LaunchShape& shape);

  // Every sample starts from the saved memory, and so does whatever follows. `changes` is what one run changes.
  measure::Timing time(const measure::LaunchShape& shape, Chunks changes, const measure::Goal& goal);

  // The same for the program's own shape, which it first checks to be safe to repeat.
  measure::Timing time_original(const measure::Goal& goal);

  // Lets a tool run the program's own shape as often as it needs, and restores the memory. Its Errors become Declined.
  struct Run {
    std::function<void()> prepare, launch;
  };
  void inspect(const std::function<void(const Run&)>& with);

 private:
  void require_foreign_memory_unchanged() const;
  [[nodiscard]] double limit_for(const measure::LaunchShape& shape) const;

  const wire::ReplayPlan& plan_;
  wire::Target& target_;
  const Launch& launch_;
  Bench& bench_;
  const sampling::GpuRecords* records_;
  Snapshot snapshot_;
};

}  // namespace kerntime::replay
