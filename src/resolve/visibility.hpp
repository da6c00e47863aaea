// What a trace can show. Analysis asks for the thing that it depends on, and never for where the trace came from.
#pragma once

#include <cstdint>

#include "trace/trace.hpp"

namespace kerntime {

enum class Sight : std::uint8_t {
  // Of the run.
  program_start,  // nothing was submitted before recording began
  work_of_calls,  // which call submitted each piece of GPU work. Without it nothing can be judged
  gpu_times,      // when work ran on the GPU, for a part of the run at least
  all_gpu_work,   // and all of it left a record, of which none was dropped
  // Work that was submitted and has no GPU record ran all the same. A profiler's stretch may end before it does.
  work_without_records,
  // Of order.
  known_entries,  // no entry point of the driver's was called by a route that the recorder did not follow
  every_wait,     // those inside the driver too, and what each query answered
  stream_kinds,   // whether each stream is ordered against the legacy stream
  whole_order,    // every call that bears on order was seen and understood. Without it no finding is certain
  // Of calls.
  call_results,   // whether a launch failed, or a kernel crashed
  event_reads,    // which events each call of cudaEventElapsedTime compared
  addresses,      // what copies touch, and the host and device addresses in kernels' arguments
  lines,          // the line of each frame that has a file, and not just its function
  native_frames,  // the native functions under which calls are made
  script,         // that Python drives the process, and the lines under which it calls
  device_code,    // how each kernel was built
  // Of the host.
  clock_reads,    // those of the user's code
  clock_values,   // what each of them returned
  host_accesses,  // to pinned and managed memory
};

// Whose cost is in the trace's host times.
enum class RecordedBy : std::uint8_t { kerntime, pytorch_profiler, nsight_systems };

class Visibility {
 public:
  explicit Visibility(const Trace& trace);

  [[nodiscard]] bool sees(Sight sight) const { return ((seen_ >> static_cast<unsigned>(sight)) & 1U) != 0; }

  // For the words of a report, and for the model of the recorder's cost. No verdict depends on it.
  [[nodiscard]] RecordedBy recorded_by() const { return recorded_by_; }

  // What keeps it from showing the work of calls.
  [[nodiscard]] Flaw flaw() const { return flaw_; }

  // A function of the program's that reads the cycle counter, if there is one. Its timers are not among the clock
  // reads.
  [[nodiscard]] TextId cycle_reader() const { return cycle_reader_; }

 private:
  RecordedBy recorded_by_;
  Flaw flaw_;
  TextId cycle_reader_;
  std::uint32_t seen_ = 0;
};

}  // namespace kerntime
