#include <fmt/format.h>

#include <set>
#include <utility>

#include "analysis/order/self_check.hpp"
#include "analysis/summaries/summaries.hpp"
#include "analysis/waits/host_exposure.hpp"
#include "base/cuda_errors.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::string_view kNeedGpuTimes =
    "hidden-sync, launch-bound, gpu-starved, underfilled-gpu and timer-includes-earlier-work";

// Returns the number of launches that have no GPU record.
std::size_t add_counts(const Facts& facts, Summary& summary) {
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
  std::size_t unrecorded = 0;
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

void note_notice(const Trace& trace, const Notice& notice, Results& results) {
  const std::string_view text = trace.text(notice.text);
  switch (notice.kind) {
    case NoticeKind::gpu_records_absent:
      return add_gap(results, "no-gpu-times",
                     fmt::format("GPU work could not be recorded: {}. GPU times are unknown, and {} were not checked.",
                                 text, kNeedGpuTimes));
    case NoticeKind::gpu_records_yielded:
      return add_gap(results, "no-gpu-times",
                     fmt::format("The program's own profiler took CUPTI {} into the run, and kerntime stepped aside. "
                                 "From then on GPU times are unknown, and {} were not checked.",
                                 in_words(notice.time), kNeedGpuTimes));
    case NoticeKind::gpu_records_dropped:
      return add_gap(results, "lost-gpu-records",
                     "CUPTI dropped some GPU records, so launch-bound and gpu-starved were not checked.");
    case NoticeKind::unwrapped_entry:
      return add_gap(
          results, "unknown-entry-point",
          fmt::format("The program has a version of {} that kerntime does not know. Any calls to it were not seen.",
                      text));
    case NoticeKind::missed_entry:
      return add_gap(results, "unknown-entry-point",
                     fmt::format("The program called {} by a route that kerntime cannot see.", text));
    case NoticeKind::launch_blocking:
      return add_gap(results, "launch-blocking",
                     "CUDA_LAUNCH_BLOCKING=1 makes every launch wait, which hides wrong timers. Run without it.");
    case NoticeKind::module_changed:
      return add_gap(results, "program-changed",
                     fmt::format("{} changed on disk during the run, so its functions and lines are unknown.", text));
    case NoticeKind::unknown_python:
      return add_gap(
          results, "interpreter",
          fmt::format("kerntime cannot read the frames of Python {}, so it sees neither the script's lines nor its "
                      "clock reads. It knows the usual builds of CPython 3.10 to 3.14.",
                      text));
  }
}

void note_calls(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  bool faulted = false;
  std::set<ModuleId> without_lines;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.has(CallFlag::unfinished) && trace.window() == nullptr)
      add_note(results, "ended-in-call",
               fmt::format("The program ended inside {}{}.", is_launch(call) ? "the launch of " : "",
                           facts.sites.name(id, {})));
    if (is_kernel_fault(call.result) && !std::exchange(faulted, true)) {
      add_gap(
          results, "kernel-crashed",
          fmt::format("{} reported that {}. Nothing ran on the GPU after that. compute-sanitizer will find the cause.",
                      capitalized(facts.sites.name(id, {})), describe_cuda_error(call.result)));
    }
    if (call.kind == CallKind::external_order) {
      add_gap(
          results, "unknown-order",
          fmt::format(
              "kerntime cannot follow the order that {} makes, so redundant-sync and missing-sync were not checked.",
              facts.sites.what(id)));
    }
    if (trace.imported || !is_cuda_call(call) || !facts.sites.is_placed(id) || call.kind == CallKind::unload_code)
      continue;
    const Frame& frame = trace.frames[facts.sites.origin(id).frames.front()];
    if (!frame.file && frame.module) without_lines.insert(frame.module);
  }
  for (const ModuleId module : without_lines) {
    add_note(results, "no-line-tables",
             fmt::format("{} has no line tables for its host code, so calls are named in words. To get lines, compile "
                         "with -g (nvcc -g), not -G or -lineinfo, which are for device code.",
                         file_name(trace.text(trace.modules[module].path))));
  }
}

void note_window(const Facts& facts, Results& results) {
  const Coverage* window = facts.trace.window();
  if (window == nullptr) return;
  if (window->from == Time::max()) {
    return add_gap(results, "window",
                   "The window never opened: the program gave no such signal, or gave it before --delay was over.");
  }
  const bool is_empty =
      std::ranges::none_of(facts.trace.calls, [&](const Call& call) { return is_work(facts.trace, call); });
  add_gap(results, "window",
          is_empty ? "The program gave the GPU no work during the window."
                   : "Only a window of the run was recorded. Findings hold for that part, and are at most likely.");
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
  if (!is_placed) {
    add_gap(results, "no-script-lines",
            "All the Python code that used the GPU is installed, or came from -c, so there is no line of yours to name "
            "and only the kernels and waits are listed.");
  }
  for (const TextId file : without_source) {
    add_gap(results, "no-script-lines",
            fmt::format("The source of {} could not be read, so its timers were not checked.", trace.text(file)));
  }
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
  if (lines != 0) {
    add_note(results, "unjudged-waits",
             fmt::format("{} could not be judged. The list of waits says why.",
                         counted(static_cast<std::size_t>(lines), "wait")));
  }
  if (!facts.trace.covers(Aspect::host_accesses) && !facts.trace.imported && has_host_visible_memory(facts.trace)) {
    add_note(results, "unwatched-memory",
             "The program has pinned or managed memory. Run with --watch-memory to catch host accesses that come too "
             "early, and to judge the waits that may protect it.");
  }
  for (const CallId id : ids(facts.trace.calls)) {
    if (!facts.trace.calls[id].has(CallFlag::for_good)) continue;
    add_gap(results, "unguarded-memory",
            "Some pinned memory could not be watched in full, so no wait is judged while it exists. Registered memory "
            "must be whole pages, writable, and not on the stack.");
  }
}

}  // namespace

void add_note(Results& results, std::string_view kind, std::string message) {
  if (std::ranges::count(results.notes, message, &Note::message) == 0)
    results.notes.push_back({std::string(kind), std::move(message)});
}

void add_gap(Results& results, std::string_view kind, std::string message) {
  results.summary.complete = false;
  add_note(results, kind, std::move(message));
}

void add_counts_and_notes(const Facts& facts, Results& results) {
  const Trace& trace = facts.trace;
  const std::size_t unrecorded = add_counts(facts, results.summary);
  if (trace.is_flawed()) return add_import_notes(facts, results);
  for (const Notice& notice : trace.notices) note_notice(trace, notice, results);
  if (unrecorded != 0 && trace.notice(NoticeKind::gpu_records_absent) == nullptr &&
      trace.notice(NoticeKind::gpu_records_yielded) == nullptr) {
    add_gap(results, "lost-gpu-records",
            trace.imported
                ? fmt::format("The trace has no kernel for {}. hidden-sync's cost, launch-bound, gpu-starved and "
                              "predictions need them all, and stop at the first.",
                              counted(unrecorded, "launch"))
                : fmt::format(
                      "There is no GPU time for {}: the program ended before the work did, or before it was recorded.",
                      counted(unrecorded, "kernel")));
  }
  if (trace.imported) {
    add_import_notes(facts, results);
  } else if (!trace.covers(Aspect::clock_reads) && trace.notice(NoticeKind::unknown_python) == nullptr) {
    add_gap(results, "interpreter",
            fmt::format("{} is an interpreter. kerntime sees neither its script's lines nor its clock reads, so only "
                        "the kernels and waits are listed.",
                        file_name(trace.executable)));
  }
  note_window(facts, results);
  note_script(facts, results);
  note_calls(facts, results);
  note_host_memory(facts, results);
}

}  // namespace kerntime
