#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"
#include "source/python_names.hpp"

namespace kerntime::rules {
namespace {

constexpr std::size_t kFewestStalls = 3;

std::string python_remedy(const Facts& facts, CallId id) {
  const Origin& origin = facts.sites.origin(id);
  if (facts.trace.calls[id].kind == CallKind::free) {
    return "keep memory from one step to the next: a framework frees when it runs short, or is told to empty its "
           "cache.";
  }
  if (contains(origin.within, "grad_scaler.py")) {
    return "give the optimizer fused=True, so that it checks for overflow on the GPU, or use bfloat16 and no "
           "GradScaler.";
  }
  if (!origin.within.empty()) return "call it less often, or outside the loop.";
  if (is_any_of(origin.api, {"boolean mask", "nonzero()", "where()", "aten::masked_select"})) {
    return "its result's size depends on the data. Keep the shape fixed: choose with where(mask, a, b), or multiply by "
           "the mask.";
  }
  if (origin.api.starts_with("`if")) return "choose on the GPU with where(), or test only every few steps.";
  if (names_a_copy(origin.api)) return std::string(spelling_for(facts, id, id).copy_and_go_on);
  return "keep the value on the GPU, and read it once after the loop, or only every few steps.";
}

std::string remedy(const Facts& facts, CallId id) {
  const Origin& origin = facts.sites.origin(id);
  if (facts.sites.is_in_python(id)) return python_remedy(facts, id);
  if (origin.api.starts_with("thrust::") || origin.api.starts_with("Thrust")) {
    return "pass thrust::cuda::par_nosync, keep Thrust's vectors outside the loop, and leave results on the GPU.";
  }
  const CallKind kind = facts.trace.calls[id].kind;
  if (facts.trace.is_from(Profiler::pytorch) && (kind == CallKind::free || kind == CallKind::allocate)) {
    return "keep memory from one step to the next: PyTorch frees when it runs short, or in empty_cache().";
  }
  if (starts_with_any(origin.api, {"aten::", "Tensor."})) {
    return contains_any(origin.api, {"::to", ".to", ".cuda", "copy_"}) && !contains(origin.api, "tolist")
               ? std::string(spelling_in(Framework::torch).copy_and_go_on)
               : "keep the value in a tensor on the GPU, and read it once, after the loop.";
  }
  if (!origin.direct) return "keep its results on the GPU, or call it outside the loop.";
  switch (kind) {
    case CallKind::copy: return std::string(spelling_in(Framework::cuda).copy_and_go_on);
    case CallKind::memset: return "use cudaMemsetAsync().";
    case CallKind::unload_code: return "unload it after the loop.";
    default:
      return "allocate once, outside the loop; or, for device memory, use cudaMallocAsync() and cudaFreeAsync().";
  }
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
  return edit;
}

}  // namespace

bool is_hidden_sync(const StallLine& line) {
  return !line.timer && std::min(line.unexcused, line.runs) >= kFewestStalls;
}

Findings hidden_sync(const Facts& facts) {
  Findings findings;
  for (const StallLine& line : facts.stalls) {
    if (!is_hidden_sync(line)) continue;
    const Stall& longest = *std::ranges::max_element(line.stalls, {}, &Stall::blocked);
    const bool own_work = facts.sites.site(longest.work) == facts.sites.site(longest.call);
    const std::size_t count = std::min(line.stalls.size(), line.runs);
    const Origin& origin = facts.sites.origin(longest.call);
    const bool is_inside = facts.sites.is_in_python(longest.call) && !origin.within.empty();
    findings.push_back({
        .rule = kHiddenSync,
        .certain = !facts.trace.is_attributed(longest.call),
        .place = facts.sites.place(longest.call),
        .count = count,
        .cost =
            total(line.stalls,
                  [&](const Stall& stall) { return time_lost(facts.trace, facts.timeline, stall.call, stall.work); }),
        .message = fmt::format("this {}{} makes the host wait for the GPU", origin.api,
                               is_inside ? " in " + origin.within : ""),
        .detail = fmt::format("It blocked {} for {} in all, until {} had finished. Nothing more is queued meanwhile.",
                              counted(count, "time"),
                              in_words(*total(line.stalls, [](const Stall& stall) { return stall.blocked; })),
                              own_work ? "its own kernel" : facts.sites.name(longest.work, longest.call)),
        .fix = remedy(facts, longest.call),
        .edit = unblock(facts, longest.call),
    });
  }
  return findings;
}

}  // namespace kerntime::rules
