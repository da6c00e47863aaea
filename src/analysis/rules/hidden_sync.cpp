#include "analysis/fixes/remedies.hpp"
#include "analysis/rules/shared.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

using Cause = HiddenSync::Cause;

Cause cause_of(const Origin& origin, CallKind kind, Framework framework) {
  const bool is_memory = kind == CallKind::free || kind == CallKind::allocate;
  if (framework != Framework::cuda && is_memory) return Cause::framework_memory;
  if (origin.request == Request::overflow_check) return Cause::grad_scaler;
  if (origin.request == Request::thrust) return Cause::thrust;
  if (!origin.within.empty()) return Cause::package;
  if (origin.request == Request::sized_by_data) return Cause::data_dependent_size;
  if (origin.request == Request::branch) return Cause::branch;
  if (origin.request == Request::copy) return Cause::copy;
  if (origin.request == Request::value || origin.through_framework) return Cause::value;
  if (!origin.direct) return Cause::library;
  if (kind == CallKind::copy || kind == CallKind::memset) return kind == CallKind::copy ? Cause::copy : Cause::memset;
  return kind == CallKind::unload_code ? Cause::unload : Cause::allocation;
}

// Every call of the line that can wait. A free that leaves the loop takes its allocation with it.
Edit unblock(const Facts& facts, CallId example) {
  const Trace& trace = facts.trace;
  Edit edit;
  Table<Allocation, CallId> allocated_by(trace.allocations.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind == CallKind::allocate) allocated_by[call.about<Allocation>()] = id;
    if (facts.sites.site(id) != facts.sites.site(example) || blocking_of(trace, call) == Blocking::never) continue;
    edit.unblocked.push_back(id);
    if (call.kind == CallKind::free && call.subject && allocated_by[call.about<Allocation>()]) {
      edit.unblocked.push_back(allocated_by[call.about<Allocation>()]);
    }
  }
  if (trace.calls[example].kind == CallKind::free) edit.remedy = with_memory_kept(trace, edit.unblocked);
  return edit;
}

Findings hidden_sync(const Facts& facts) {
  Findings findings;
  for (const StallLine& line : facts.stalls) {
    if (!line.is_hidden_wait()) continue;
    const Stall& longest = *std::ranges::max_element(line.stalls, {}, &Stall::blocked);
    const bool own_work = facts.sites.site(longest.work) == facts.sites.site(longest.call);
    const std::size_t count = std::min(line.stalls.size(), line.runs);
    const Origin& origin = facts.sites.origin(longest.call);
    const Framework framework = facts.sites.framework(longest.call, longest.call);
    Finding finding{
        .evidence = evidence_of(
            HiddenSync{cause_of(origin, facts.trace.calls[longest.call].kind, framework), origin.api, origin.within,
                       count, *total(line.stalls, [](const Stall& stall) { return stall.blocked; }),
                       own_work ? CallName() : facts.sites.name(longest.work, longest.call), framework}),
        .certain = !facts.trace.is_attributed(longest.call),
        .place = facts.sites.place(longest.call),
        .count = count,
        .edit = unblock(facts, longest.call),
    };
    for (const Stall& stall : line.stalls) add_wait(facts, stall.call, stall.work, finding);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

const Rule HiddenSync::kRule{
    .name = "hidden-sync",
    .severity = Severity::warning,
    .title = "A call waits for the GPU without looking like a wait",
    .meaning =
        "A free, an asynchronous copy or a library call blocks on unfinished work three or more times, and no timer "
        "needs that. Plain cudaMemcpy is no hidden wait.",
    .help = "Move it out of the loop, or use a form that does not block.",
    .line = "that call",
    .needs = {Sight::gpu_times},
    .on_lost_time = true,
    .assumes_no_messages = true,
    .find = hidden_sync,
};

}  // namespace kerntime::rules
