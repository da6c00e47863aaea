#include <map>

#include "analysis/fixes/remedies.hpp"
#include "analysis/rules/cost_shared.hpp"
#include "base/names.hpp"

namespace kerntime::rules {
namespace {

using Thing = SetupInLoop::Thing;

constexpr std::size_t kFewestSetUps = 10;

bool is_frameworks(const Facts& facts, CallId id, CallKind kind) {
  const Call& call = facts.trace.calls[id];
  return call.kind == kind && call.subject && !call.has(CallFlag::async) && facts.sites.origin(id).through_framework;
}

// A framework keeps what it allocates unless it is made to let go, and a stream-ordered allocation comes from a pool.
std::optional<Thing> thing_made_by(const Facts& facts, CallId id) {
  const Call& call = facts.trace.calls[id];
  if (is_launch(call) || call.result != kSuccess || !facts.sites.is_placed(id)) return std::nullopt;
  const Origin& origin = facts.sites.origin(id);
  if (origin.preparing) return std::nullopt;
  if (origin.through_framework)
    return is_frameworks(facts, id, CallKind::free) ? std::optional(Thing::cache) : std::nullopt;
  if (origin.starts_library) return Thing::handle;
  if (call.kind == CallKind::allocate && !call.has(CallFlag::async) && !call.stream) {
    if (!origin.direct) return Thing::scratch;
    return facts.trace.allocations[call.about<Allocation>()].memory == Memory::pinned ? Thing::host_memory
                                                                                      : Thing::memory;
  }
  if (call.kind != CallKind::other || !origin.direct) return std::nullopt;
  if (contains(facts.trace.text(call.name), "StreamCreate")) return Thing::stream;
  return contains(facts.trace.text(call.name), "GraphInstantiate") ? std::optional(Thing::graph) : std::nullopt;
}

struct SetUps : LineLosses {
  Thing thing{};
  std::size_t kernels_before = 0, made = 0, freed = 0;
  bool frees_wait = false;
};

Findings setup_in_loop(const Facts& facts) {
  const Trace& trace = facts.trace;
  const std::map<SiteId, Time> hidden = hidden_waits_by_site(facts);
  std::map<SiteId, SetUps> lines;
  Table<Allocation, SetUps*> made_by(trace.allocations.size());
  SetUps* emptied_cache = nullptr;  // the latest line that did, which is why the framework allocates again
  std::size_t kernels = 0;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    kernels += is_launch(call) ? 1 : 0;
    SetUps* line = call.kind == CallKind::free && call.subject ? made_by[call.about<Allocation>()] : nullptr;
    if (line != nullptr) {
      ++line->freed;
      line->frees_wait |= hidden.contains(facts.sites.site(id));
    } else if (const std::optional<Thing> thing = thing_made_by(facts, id)) {
      line = &lines.try_emplace(facts.sites.site(id), SetUps{{id}, *thing}).first->second;
      if (std::exchange(line->kernels_before, kernels) != kernels || line->count == 0) ++line->count;
      if (call.kind == CallKind::allocate) ++line->made, made_by[call.about<Allocation>()] = line;
      line->frees_wait |= hidden.contains(facts.sites.site(id));
      if (thing == Thing::cache) emptied_cache = line;
    } else if (is_frameworks(facts, id, CallKind::allocate)) {
      line = emptied_cache;
    }
    if (line != nullptr && line->thing <= Thing::cache) line->calls.push_back(id);
    // The first round's stays.
    if (line != nullptr && line->count > 1) line->add(line->example, span_of(call), facts.timeline.idle(span_of(call)));
  }
  Findings findings;
  for (const auto& [site, line] : lines) {
    if (line.count < kFewestSetUps || line.frees_wait || line.freed * 2 < line.made) continue;
    findings.push_back(
        line.finding(facts, SetupInLoop{line.thing, facts.sites.origin(line.example).api, line.count, line.sum()},
                     with_memory_kept(trace, line.calls)));
  }
  return findings;
}

}  // namespace

const Rule SetupInLoop::kRule{
    .name = "setup-in-loop",
    .severity = Severity::warning,
    .title = "A loop sets up again and again",
    .meaning =
        "In ten or more rounds of a loop, the GPU idles while a line allocates and frees memory, empties a "
        "framework's cache, or makes a handle, a stream or a graph.",
    .help = "Make it once, before the loop.",
    .line = "that call",
    .needs = {Sight::gpu_times, Sight::all_gpu_work},
    .on_lost_time = true,
    .only_if_large = true,
    .find = setup_in_loop,
};

}  // namespace kerntime::rules
