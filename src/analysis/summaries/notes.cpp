#include <set>
#include <utility>

#include "analysis/notes.hpp"
#include "analysis/order/self_check.hpp"
#include "analysis/summaries/summaries.hpp"
#include "analysis/waits/host_exposure.hpp"
#include "base/cuda_errors.hpp"
#include "base/names.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// Returns the number of launches that have no GPU record.
std::int64_t add_counts(const Facts& facts, Summary& summary) {
  const Trace& trace = facts.trace;
  ++summary.processes;
  if (!trace.is_flawed()) summary.order_contradictions += count_order_contradictions(facts);
  for (const Activity& activity : trace.activities) {
    summary.gpu_records += activity.on_gpu() ? 1 : 0;
    if (trace.is_left_over(activity)) continue;
    summary.copies += activity.kind == ActivityKind::copy ? 1 : 0;
    if (activity.kind != ActivityKind::kernel) continue;
    ++summary.kernels;
    summary.kernel_time = summary.kernel_time.value_or(Time(0)) + (activity.end - activity.start);
  }
  std::int64_t unrecorded = 0;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    summary.syncs += is_explicit_wait(call) ? 1 : 0;
    if (!is_work(trace, call) || facts.timeline.on_gpu(id)) continue;
    unrecorded += call.kind == CallKind::launch ? 1 : 0;
    if (trace.imported) continue;  // it covers a stretch of the run, and only what ran in that stretch counts
    summary.kernels += call.kind == CallKind::launch ? 1 : 0;
    summary.copies += call.kind == CallKind::copy && !facts.timeline.has_gpu_times(span_of(call)) ? 1 : 0;
  }
  for (const Device& device : trace.devices) {
    const std::string name(trace.text(device.name));
    if (!name.empty() && std::ranges::count(summary.devices, name) == 0) summary.devices.push_back(name);
  }
  return unrecorded;
}

RunNote note_on(const Trace& trace, const Notice& notice) {
  const std::string text(trace.text(notice.text));
  switch (notice.kind) {
    case NoticeKind::gpu_records_absent: return {NoteKind::gpu_records_absent, {text}};
    case NoticeKind::gpu_records_yielded: return {NoteKind::gpu_records_yielded, {}, {notice.time.count()}};
    case NoticeKind::gpu_records_dropped: return {NoteKind::gpu_records_dropped};
    case NoticeKind::unwrapped_entry: return {NoteKind::unwrapped_entry, {text}};
    case NoticeKind::missed_entry: return {NoteKind::missed_entry, {text}};
    case NoticeKind::launch_blocking: return {NoteKind::launch_blocking};
    case NoticeKind::module_changed: return {NoteKind::module_changed, {text}};
    case NoticeKind::unknown_python: break;
  }
  return {NoteKind::unknown_python, {text}};
}

void note_calls(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  bool faulted = false;
  std::set<ModuleId> without_lines;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.has(CallFlag::unfinished) && trace.window() == nullptr)
      add_note(results,
               {is_launch(call) ? NoteKind::ended_in_launch : NoteKind::ended_in_call, {facts.sites.name(id, {})}});
    if (is_kernel_fault(call.result) && !std::exchange(faulted, true))
      add_note(results, {NoteKind::kernel_crashed, {facts.sites.name(id, {})}, {call.result}});
    if (call.kind == CallKind::external_order) add_note(results, {NoteKind::external_order, {facts.sites.what(id)}});
    if (call.has(CallFlag::for_good)) add_note(results, {NoteKind::unguarded_memory});
    if (trace.imported || !is_cuda_call(call) || !facts.sites.is_placed(id) || call.kind == CallKind::unload_code)
      continue;
    const Frame& frame = trace.frames[facts.sites.origin(id).frames.front()];
    if (!frame.file && frame.module) without_lines.insert(frame.module);
  }
  for (const ModuleId module : without_lines)
    add_note(results, {NoteKind::no_line_tables, {std::string(file_name(trace.text(trace.modules[module].path)))}});
}

void note_window(const Facts& facts, Results& results) {
  const Coverage* window = facts.trace.window();
  if (window == nullptr) return;
  if (window->from == Time::max()) return add_note(results, {NoteKind::window_never_opened});
  const bool is_empty =
      std::ranges::none_of(facts.trace.calls, [&](const Call& call) { return is_work(facts.trace, call); });
  add_note(results, {is_empty ? NoteKind::window_empty : NoteKind::window});
}

void note_script(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  if (!trace.scripted) return;
  bool is_placed = false;
  std::set<TextId> without_source;
  for (const CallId id : ids(trace.calls)) {
    is_placed |= facts.sites.is_placed(id);
    if (trace.calls[id].kind != CallKind::clock_read || !facts.sites.is_in_python(id)) continue;
    const Frame& frame = trace.frames[facts.sites.origin(id).frames.front()];
    if (facts.sites.source(frame.file, frame.line).empty()) without_source.insert(frame.file);
  }
  if (!is_placed) add_note(results, {NoteKind::no_script_lines});
  for (const TextId file : without_source) add_note(results, {NoteKind::no_source, {std::string(trace.text(file))}});
}

bool has_host_visible_memory(const Trace& trace) {
  const auto is_visible = [](const Allocation& allocation) { return is_host_visible(allocation.memory); };
  const auto visible = std::ranges::count_if(trace.allocations, is_visible);
  if (visible == 0) return false;
  const auto frameworks = std::ranges::count_if(trace.calls, [&](const Call& call) {
    return call.kind == CallKind::allocate && call.subject && is_visible(trace.allocations[call.about<Allocation>()]) &&
           is_a_frameworks_own(trace, call);
  });
  return visible > frameworks;
}

void note_host_memory(const Facts& facts, Results& results) {
  const auto lines = std::ranges::count_if(facts.waits, [](const WaitLine& line) {
    return std::ranges::any_of(line.runs, is_unjudged, &JudgedWait::purpose);
  });
  if (lines != 0) add_note(results, {NoteKind::unjudged_waits, {}, {lines}});
  if (!facts.trace.covers(Aspect::host_accesses) && !facts.trace.imported && has_host_visible_memory(facts.trace))
    add_note(results, {NoteKind::unwatched_memory});
}

}  // namespace

void add_counts_and_notes(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  const std::int64_t unrecorded = add_counts(facts, results.summary);
  if (trace.is_flawed()) return add_import_notes(facts, results);
  for (const Notice& notice : trace.notices) add_note(results, note_on(trace, notice));
  if (unrecorded != 0 && trace.notice(NoticeKind::gpu_records_absent) == nullptr &&
      trace.notice(NoticeKind::gpu_records_yielded) == nullptr) {
    add_note(results,
             {trace.imported ? NoteKind::launches_without_kernel : NoteKind::kernels_without_time, {}, {unrecorded}});
  }
  if (trace.imported) {
    add_import_notes(facts, results);
  } else if (!trace.covers(Aspect::clock_reads) && trace.notice(NoticeKind::unknown_python) == nullptr) {
    add_note(results, {NoteKind::interpreter, {std::string(file_name(trace.executable))}});
  }
  note_window(facts, results);
  note_script(facts, results);
  note_calls(facts, results);
  note_host_memory(facts, results);
}

}  // namespace kerntime
