// What another profiler's trace cannot show, and how to record one that can.
#include <fmt/format.h>

#include <set>

#include "analysis/summaries/summaries.hpp"
#include "base/words.hpp"
#include "resolve/pairing/clock_reads.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

void note_pytorch(const Trace& trace, Results& results) {
  add_gap(results, "unsupported-rules",
          "A PyTorch trace shows no host access to memory, no launch's result and not which events were read. So "
          "missing-sync, launch-failed, kernel-crashed and events-miss-gpu-work were not checked, and no finding is "
          "certain. Its host times include the profiler's own cost.");
  if (!trace.covers(Aspect::clock_reads)) {
    add_gap(results, "no-stacks",
            "The trace has no Python stacks, so places are named by operator, and timer-misses-gpu-work, "
            "timer-includes-earlier-work and timer-includes-startup were not checked. Record with "
            "torch.profiler.profile(with_stack=True).");
  }
  const auto is_unnamed_wait = [](const Call& call) { return is_explicit_wait(call) && call.has(CallFlag::guessed); };
  if (std::ranges::any_of(trace.calls, is_unnamed_wait)) {
    add_gap(results, "unknown-order",
            "The trace does not say which stream or event some waits were for, so they were not judged. Record with "
            "experimental_config=torch.profiler._ExperimentalConfig(enable_cuda_sync_events=True).");
  }
}

void note_nsight(const Trace& trace, Results& results) {
  add_gap(
      results, "unsupported-rules",
      "An Nsight Systems trace shows no clock reads, no host access to memory and not which events were read. So "
      "timer-misses-gpu-work, timer-includes-earlier-work, timer-includes-startup, events-miss-gpu-work and "
      "missing-sync were not checked, and no finding is certain. To check them all, use kerntime run --watch-memory.");
  if (std::ranges::count(trace.frames, Language::native, &Frame::language) == 0) {
    add_note(results, "no-stacks",
             "The trace has no call chains, so all the calls to one function in one NVTX range count as one place. "
             "Record with nsys profile --cudabacktrace=all:0.");
  }
  if (std::ranges::count(trace.activities, ActivityKind::whole_graph, &Activity::kind) != 0) {
    add_gap(results, "whole-graphs",
            "Graphs were recorded whole, so their kernels are not counted or listed. Record with nsys profile "
            "--cuda-graph-trace=node.");
  }
}

void note_unpaired_reads(const Facts& facts, Results& results) {
  std::set<CallId> paired;
  for (const Timer& timer : facts.timers) paired.insert({timer.start, timer.stop});
  for (const CallId id : ids(facts.trace.calls)) {
    if (!is_own_read(facts.trace, facts.sites, id) || paired.contains(id)) continue;
    return add_note(
        results, "unpaired-reads",
        fmt::format("Some clock reads, the first of them {}, could not be paired into timers, and were not checked.",
                    facts.sites.where(id, {})));
  }
}

}  // namespace

void add_import_notes(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  if (trace.is_flawed()) {
    return add_gap(results, "not-judged",
                   trace.imported->flaw == Flaw::merged
                       ? "The trace merges several processes, and does not say whose each kernel is. So only its "
                         "kernels are listed. Give each rank's own file instead."
                       : "With parts of its tables lost, the trace's calls cannot be matched to their work. So only "
                         "its kernels are listed.");
  }
  trace.is_from(Profiler::pytorch) ? note_pytorch(trace, results) : note_nsight(trace, results);
  note_unpaired_reads(facts, results);
}

void add_source_notes(const Recording& recording, Results& results) {
  const Source& source = *recording.source;
  const std::string skipped = counted(source.skipped, "record");
  if (source.cut_short) {
    const std::string lost =
        source.broken_tables != 0 ? "the rest of " + counted(source.broken_tables, "table") : skipped;
    add_gap(results, "trace-cut-short",
            fmt::format("{} is cut short. This report covers what is there, and skipped {}.", source.file, lost));
  }
  if (source.mended != 0 || (source.skipped != 0 && !source.cut_short)) {
    (source.skipped != 0 ? add_gap : add_note)(results, "trace-damaged",
                                               fmt::format("{} has broken records: {} mended, {} skipped.", source.file,
                                                           with_commas(source.mended), with_commas(source.skipped)));
  }
  if (recording.processes.empty()) {
    add_gap(results, "no-cuda",
            fmt::format("{} holds no CUDA call or GPU work, so there was nothing to check.", source.file));
  }
}

}  // namespace kerntime
