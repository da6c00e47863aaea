#include <set>
#include <utility>

#include "analysis/notes.hpp"
#include "analysis/order/self_check.hpp"
#include "analysis/summaries/summaries.hpp"
#include "analysis/waits/doubts.hpp"
#include "analysis/waits/races.hpp"
#include "analysis/waits/shared_pointers.hpp"
#include "base/cuda_errors.hpp"
#include "base/names.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// Returns the number of launches that have no GPU record.
std::int64_t add_counts(const Facts& facts, Summary& summary) {
  const Trace& trace = facts.trace;
  ++summary.processes;
  if (facts.sees(Sight::work_of_calls)) summary.order_contradictions += count_order_contradictions(facts);
  for (const Activity& activity : trace.activities) {
    summary.gpu_records += activity.on_gpu() ? 1 : 0;
    if (trace.is_left_over(activity)) continue;
    summary.copies += activity.kind == ActivityKind::copy ? 1 : 0;
    if (activity.kind != ActivityKind::kernel) continue;
    ++summary.kernels;
    summary.kernel_time = summary.kernel_time.value_or(Time(0)) + (activity.end - activity.start);
  }
  summary.host_samples += trace.samples.size();
  for (const Migration& each : trace.migrations)
    summary.page_faults += each.kind == MigrationKind::faults ? each.amount : 0;
  for (const auto& [key, count] : kernels_of_whole_graphs(trace)) summary.kernels += count;
  std::int64_t unrecorded = 0;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    summary.syncs += is_explicit_wait(call) ? 1 : 0;
    if (!is_work(trace, call) || facts.timeline.on_gpu(id)) continue;
    unrecorded += call.kind == CallKind::launch ? 1 : 0;
    if (!facts.sees(Sight::work_without_records)) continue;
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
    case NoticeKind::launches_from_gpu: return {NoteKind::launches_from_gpu};
    case NoticeKind::migrations_absent: return {NoteKind::migrations_absent, {text}};
    case NoticeKind::sampling_refused: return {NoteKind::sampling_refused, {text}};
    case NoticeKind::kernels_unwatched:
      return {notice.count != 0 ? NoteKind::unwatched_kernels : NoteKind::unwatched_for_waits,
              {text},
              {static_cast<std::int64_t>(notice.count)}};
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
      add_note(results, {.kind = is_launch(call) ? NoteKind::ended_in_launch : NoteKind::ended_in_call,
                         .call = facts.sites.name(id, {})});
    if (is_kernel_fault(call.result) && !std::exchange(faulted, true))
      add_note(results, {.kind = NoteKind::kernel_crashed, .numbers = {call.result}, .call = facts.sites.name(id, {})});
    if (call.kind == CallKind::external_order)
      add_note(results, {.kind = NoteKind::external_order, .call = facts.sites.what(id)});
    if (call.has(CallFlag::for_good)) add_note(results, {NoteKind::unguarded_memory});
    if (!facts.sees(Sight::lines) || !is_cuda_call(call) || !facts.sites.is_placed(id) ||
        call.kind == CallKind::unload_code)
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
  if (!facts.sees(Sight::script)) return;
  bool is_placed = false;
  std::set<TextId> without_source;
  for (const CallId id : ids(trace.calls)) {
    is_placed |= facts.sites.is_placed(id);
    if (trace.calls[id].kind != CallKind::clock_read || !facts.sites.origin(id).through_framework) continue;
    const Frame& frame = trace.frames[facts.sites.origin(id).frames.front()];
    if (facts.sites.source(frame.file, frame.line).empty()) without_source.insert(frame.file);
  }
  if (!is_placed) add_note(results, {NoteKind::no_script_lines});
  if (is_placed && facts.sites.packages().are_all_mine()) add_note(results, {NoteKind::installed_program});
  for (const TextId file : without_source) add_note(results, {NoteKind::no_source, {std::string(trace.text(file))}});
}

bool has_host_visible_memory(const Facts& facts) {
  const Trace& trace = facts.trace;
  const auto is_visible = [](const Allocation& allocation) { return is_host_visible(allocation.memory); };
  auto visible = std::ranges::count_if(trace.allocations, is_visible);
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind == CallKind::allocate && call.subject && facts.sites.origin(id).private_buffer)
      visible -= is_visible(trace.allocations[call.about<Allocation>()]) ? 1 : 0;
  }
  return visible > 0;
}

// How to record more depends on the recorder.
void note_what_is_unseen(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  const auto is_unnamed_wait = [](const Call& call) { return is_explicit_wait(call) && call.has(CallFlag::guessed); };
  switch (facts.visibility.recorded_by()) {
    case RecordedBy::kerntime:
      if (!facts.sees(Sight::clock_reads) && trace.notice(NoticeKind::unknown_python) == nullptr)
        add_note(results, {NoteKind::interpreter, {std::string(file_name(trace.executable))}});
      break;
    case RecordedBy::pytorch_profiler:
      add_note(results, {NoteKind::pytorch_trace});
      if (!facts.sees(Sight::clock_reads)) add_note(results, {NoteKind::no_python_stacks});
      if (std::ranges::any_of(trace.calls, is_unnamed_wait)) add_note(results, {NoteKind::unnamed_waits});
      break;
    case RecordedBy::nsight_systems:
      add_note(results, {NoteKind::nsight_trace});
      if (!facts.sees(Sight::native_frames)) add_note(results, {NoteKind::no_call_chains});
  }
  if (std::ranges::count(trace.activities, ActivityKind::whole_graph, &Activity::kind) != 0)
    add_note(results, {trace.graph_kernels.empty() ? NoteKind::whole_graphs : NoteKind::untimed_graph_kernels});
  if (const TextId reader = facts.visibility.cycle_reader())
    add_note(results, {NoteKind::cycle_counter, {short_name(trace.text(reader))}});
}

void note_unpaired_reads(const Facts& facts, Results& results) {
  std::vector<bool> timed(facts.trace.calls.size());
  for (const Timer& timer : facts.timers) {
    if (!timer.by_events()) timed[timer.start.index()] = timed[timer.stop.index()] = true;
  }
  const Sites& sites = facts.sites;
  const CallId read = first_unpaired_read(facts.trace, sites, facts.pairing, timed);
  if (!read) return;
  // A helper that has several callers would not say which read is meant.
  bool is_shared = false;
  for (const CallId id : ids(facts.trace.calls))
    is_shared |= sites.site(id) == sites.site(read) && sites.path(id) != sites.path(read);
  const std::size_t frame = is_shared && sites.origin(read).frames.size() > 1 ? 1 : 0;
  const Frame& reader = facts.trace.frames[sites.origin(read).frames.front()];
  const bool lacks_source = reader.language == Language::native && sites.source(reader.file, reader.line).empty();
  add_note(results, {.kind = lacks_source ? NoteKind::unpaired_reads_without_source : NoteKind::unpaired_reads,
                     .call = sites.where(read, {}, frame)});
}

void note_host_memory(const Facts& facts, Results& results) {
  const auto lines = std::ranges::count_if(facts.waits, [](const WaitLine& line) {
    return std::ranges::any_of(line.runs, is_unjudged, &JudgedWait::purpose);
  });
  if (lines != 0) add_note(results, {NoteKind::unjudged_waits, {}, {lines}});
  if (!facts.sees(Sight::host_accesses) && facts.sees(Sight::addresses) && has_host_visible_memory(facts))
    add_note(results, {NoteKind::unwatched_memory});
}

void note_possible_races(const Facts& facts, Results& results) {
  if (facts.trace.notice(NoticeKind::kernels_unwatched) == nullptr) {
    const CallId launch = std::min(first_with_shared_pointer(facts), first_unordered_in_a_framework(facts));
    if (launch) add_note(results, {.kind = NoteKind::shared_pointer, .call = facts.sites.where(launch, {})});
  }
  std::set<Weight> noted = {Weight::race, Weight::ordered};
  for (const Conflict& conflict : facts.trace.conflicts) {
    const Weight weight = weigh(facts, conflict);
    if (!facts.sites.is_placed(conflict.second) || !noted.insert(weight).second) continue;
    add_note(results,
             {.kind = weight == Weight::may_signal ? NoteKind::signalling_kernels : NoteKind::ordered_by_chance,
              .numbers = {pause_between(facts, conflict).count()},
              .call = facts.sites.where(conflict.second, {})});
  }
}

}  // namespace

void add_counts_and_notes(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  const std::int64_t unrecorded = add_counts(facts, results.summary);
  if (const Flaw flaw = facts.visibility.flaw(); flaw != Flaw::none)
    return add_note(results, {flaw == Flaw::merged ? NoteKind::merged_trace : NoteKind::partial_tables});
  for (const Notice& notice : trace.notices) {
    if (notice.kind != NoticeKind::sampling_refused)
      add_note(results, note_on(trace, notice));  // the account weighs it
  }
  if (unrecorded != 0 && trace.notice(NoticeKind::gpu_records_absent) == nullptr &&
      trace.notice(NoticeKind::gpu_records_yielded) == nullptr) {
    add_note(results, {facts.sees(Sight::work_without_records) ? NoteKind::kernels_without_time
                                                               : NoteKind::launches_without_kernel,
                       {},
                       {unrecorded}});
  }
  note_what_is_unseen(facts, results);
  note_unpaired_reads(facts, results);
  note_window(facts, results);
  note_script(facts, results);
  note_calls(facts, results);
  note_host_memory(facts, results);
  note_possible_races(facts, results);
}

}  // namespace kerntime
