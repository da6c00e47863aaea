// What another profiler's trace cannot show.
#include <set>

#include "analysis/notes.hpp"
#include "analysis/summaries/summaries.hpp"
#include "resolve/pairing/clock_reads.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

void note_pytorch(const Trace& trace, Results& results) {
  add_note(results, {NoteKind::pytorch_trace});
  if (!trace.covers(Aspect::clock_reads)) add_note(results, {NoteKind::no_python_stacks});
  const auto is_unnamed_wait = [](const Call& call) { return is_explicit_wait(call) && call.has(CallFlag::guessed); };
  if (std::ranges::any_of(trace.calls, is_unnamed_wait)) add_note(results, {NoteKind::unnamed_waits});
}

void note_nsight(const Trace& trace, Results& results) {
  add_note(results, {NoteKind::nsight_trace});
  if (std::ranges::count(trace.frames, Language::native, &Frame::language) == 0)
    add_note(results, {NoteKind::no_call_chains});
  if (std::ranges::count(trace.activities, ActivityKind::whole_graph, &Activity::kind) != 0)
    add_note(results, {NoteKind::whole_graphs});
}

void note_unpaired_reads(const Facts& facts, Results& results) {
  std::set<CallId> paired;
  for (const Timer& timer : facts.timers) paired.insert({timer.start, timer.stop});
  for (const CallId id : ids(facts.trace.calls)) {
    if (is_own_read(facts.trace, facts.sites, id) && !paired.contains(id))
      return add_note(results, {NoteKind::unpaired_reads, {facts.sites.where(id, {})}});
  }
}

}  // namespace

void add_import_notes(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  if (trace.is_flawed())
    return add_note(results,
                    {trace.imported->flaw == Flaw::merged ? NoteKind::merged_trace : NoteKind::partial_tables});
  trace.is_from(Profiler::pytorch) ? note_pytorch(trace, results) : note_nsight(trace, results);
  note_unpaired_reads(facts, results);
}

void add_source_notes(const Recording& recording, Results& results) {
  const Source& source = *recording.source;
  const auto mended = static_cast<std::int64_t>(source.mended);
  const auto skipped = static_cast<std::int64_t>(source.skipped);
  if (source.cut_short)
    add_note(results,
             {NoteKind::trace_cut_short, {source.file}, {skipped, static_cast<std::int64_t>(source.broken_tables)}});
  if (mended != 0 || (skipped != 0 && !source.cut_short))
    add_note(results,
             {skipped != 0 ? NoteKind::trace_damaged : NoteKind::trace_mended, {source.file}, {mended, skipped}});
  if (recording.processes.empty()) add_note(results, {NoteKind::no_cuda_in_file, {source.file}});
}

}  // namespace kerntime
