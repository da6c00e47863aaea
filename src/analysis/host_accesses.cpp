#include "analysis/host_accesses.hpp"

#include "analysis/source_text.hpp"
#include "trace/names.hpp"

namespace kerntime {

using namespace std::chrono_literals;

Use use_by_host(const Trace& trace, CallId access) {
  const Call& call = trace.calls[access];
  const Transfer& transfer = trace.transfers[call.about<Transfer>()];
  return {access, transfer.to.address, transfer.to.address + (call.has(CallFlag::whole_range) ? transfer.bytes : 1),
          call.has(CallFlag::writes)};
}

bool is_judgeable(const Facts& facts, CallId access) {
  const Trace& trace = facts.trace;
  if (trace.calls[access].has(CallFlag::unwatched) || !facts.sites.is_placed(access)) return false;
  for (StackId stack = trace.calls[access].stack; stack; stack = trace.stacks[stack].caller) {
    const ModuleId module = trace.frames[trace.stacks[stack].frame].module;
    if (module && file_name(trace.text(trace.modules[module].path)).starts_with("libcuda.")) return false;
  }
  return true;
}

bool is_polling(const Facts& facts, CallId access, CallId work) {
  const Call& call = facts.trace.calls[access];
  if (call.has(CallFlag::writes) || call.has(CallFlag::whole_range)) return false;
  const Frame& frame = facts.trace.frames[facts.sites.origin(access).frames.front()];
  const source::Tokens line = source::tokenize(facts.sites.source(frame.file, frame.line));
  const bool in_condition = line.size() > 1 && line.front() == "while";
  if (in_condition && is_any_of(line.back(), {";", "}", ")"})) return true;

  // Or the thread did nothing more for a long time, and came back just as the work ended. A loop may sleep past that.
  const std::optional<Span> gpu = facts.timeline.on_gpu(work);
  const CallId next = facts.timeline.next(access);
  if (!gpu || !next || gpu->end - call.enter < 500us) return false;
  const Time resumed = facts.trace.calls[next].enter;
  return resumed > gpu->end - (gpu->end - call.enter) / 10 && (in_condition || resumed < gpu->end + 200us);
}

// The host may rightly work on the rest of an array whose first part a kernel has. So only its start counts, and a
// look at its very end.
bool is_likely_reached(const Use& pointer, std::uint64_t part_end, const Use& access) {
  constexpr std::uint64_t kFewElements = 16;
  const std::uint64_t length = part_end - pointer.start;
  if (access.start <= pointer.start) return pointer.start < access.end;
  if (access.start >= part_end) return false;
  return access.start - pointer.start < std::max(length / 8, kFewElements) ||
         (!access.writes && part_end - access.start <= kFewElements);
}

}  // namespace kerntime
