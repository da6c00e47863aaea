// The notes of a run.
#pragma once

#include <algorithm>

#include "analysis/results.hpp"

namespace kerntime {

// A comment gives the note's `names` or its `call`, then after a semicolon its `numbers`.
enum class NoteKind : std::uint8_t {
  // Remarks.
  ended_in_call,    // the call
  ended_in_launch,  // the launch
  no_line_tables,   // the module
  no_call_chains,
  untimed_graph_kernels,
  unjudged_waits,  // ; how many
  unwatched_memory,
  unwatched_for_waits,  // why
  ordered_by_chance,    // where the later call is; how long after the other's end it came
  sampling_refused,     // by what
  unused_mine,          // the package or folder
  trace_mended,         // the file; records mended
  repeated_ranks,
  file_passed_over,    // the reader's error
  recovered,           // the command, the new file
  recovered_in_part,   // the same
  unused_suppression,  // its file and line
  no_trial_of_several,
  no_trial_of_part,
  no_fix_to_try,
  no_rerun,  // the runner's error
  // Gaps, which may have kept a rule from finding a mistake. The run is then not complete.
  no_cuda,
  no_cuda_in_file,  // the file
  no_kernels,
  failed,               // ; the exit status
  kernel_crashed,       // the call that told of it; its result
  gpu_records_absent,   // the probe's error
  gpu_records_yielded,  // ; when
  gpu_records_dropped,
  launches_from_gpu,
  migrations_absent,        // CUPTI's error
  kernels_without_time,     // ; how many
  launches_without_kernel,  // ; how many
  unwrapped_entry,          // its name
  missed_entry,             // its name
  external_order,           // the function
  launch_blocking,
  module_changed,  // its path
  unknown_python,  // its version
  interpreter,     // its name
  cycle_counter,   // the function that reads it
  no_script_lines,
  installed_program,
  mine_afterwards,
  no_source,                      // the file
  unpaired_reads,                 // where the first is
  unpaired_reads_without_source,  // the same
  unguarded_memory,
  shared_pointer,      // where the later launch is
  unwatched_kernels,   // why; how many
  signalling_kernels,  // where the later call is
  window,
  window_empty,
  window_never_opened,
  pytorch_trace,
  nsight_trace,
  no_python_stacks,
  unnamed_waits,
  whole_graphs,
  merged_trace,
  partial_tables,
  trace_damaged,  // the file; records mended, records skipped
  missing_ranks,
  other_hosts,  // the launcher
  // Gaps that leave a part of the run unchecked, though the user did not ask for that. A gate cannot pass such a run.
  recorder_killed,
  signalled,          // ; the signal
  recording_stopped,  // the probe's error
  not_observed,
  trace_cut_short,     // the file; records skipped, tables broken
  unseen_process,      // the programs
  background_process,  // the programs
  source_changed,      // the files
  child_of_block,      // the programs
  damaged_log,         // the programs
};

// Adds it once.
inline void add_note(Results& results, RunNote note) {
  results.summary.complete &= note.kind < NoteKind::no_cuda;
  if (std::ranges::count(results.notes, note) == 0) results.notes.push_back(std::move(note));
}

// The first note that keeps a gate from passing, or none.
inline const RunNote* unchecked_part(const Results& results) {
  const auto found =
      std::ranges::find_if(results.notes, [](const RunNote& note) { return note.kind >= NoteKind::recorder_killed; });
  return found != results.notes.end() ? &*found : nullptr;
}

}  // namespace kerntime
