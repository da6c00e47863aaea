#include <map>

#include "analysis/fixes/remedies.hpp"
#include "analysis/rules/cost_shared.hpp"

namespace kerntime::rules {
namespace {

constexpr std::size_t kFewestPartings = 3;

// A kernel's pointers, or the ends of a copy or a memset on the GPU.
std::vector<Argument> memory_of(const Trace& trace, CallId id) {
  const Call& call = trace.calls[id];
  if (is_launch(call)) return {trace.arguments_of(call).begin(), trace.arguments_of(call).end()};
  const Transfer& transfer = trace.transfers[call.about<Transfer>()];
  std::vector<Argument> ends{{transfer.to.address, transfer.to.allocation, Access::writable}};
  if (call.kind == CallKind::copy) ends.push_back({transfer.from.address, transfer.from.allocation, Access::read_only});
  return ends;
}

// Without any pointer among a kernel's arguments, what it uses is unknown. `key` says what two pointers must share.
template <class Key>
bool may_share_memory(const Trace& trace, CallId one, CallId other, Key Argument::*key) {
  const std::vector<Argument> mine = memory_of(trace, one);
  const std::vector<Argument> theirs = memory_of(trace, other);
  const auto conflicts = [&](const Argument& argument) {
    return !argument.allocation || std::ranges::any_of(theirs, [&](const Argument& each) {
      return each.*key == argument.*key && (each.access != Access::read_only || argument.access != Access::read_only);
    });
  };
  return mine.empty() || theirs.empty() || std::ranges::any_of(mine, conflicts);
}

bool leaves_room(const Trace& trace, const Call& launch) {
  const DeviceId device = trace.contexts[trace.streams[launch.stream].context].device;
  return device && product(trace.shapes[trace.shape_of(launch)].grid) * 2 <= trace.devices[device].multiprocessors;
}

struct Partings : LineLosses {
  CallId before, after;
};

// Work in the legacy stream between two kernels. It may be there to order them, so no two of the three may share
// memory. Kernels that are given different parts of an array, and different streams, are meant to overlap.
Findings default_stream_serialises(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::map<SiteId, Partings> lines;
  if (std::ranges::count_if(trace.streams, is_blocking, &Stream::kind) < 2) return {};
  const auto kind_of = [&](CallId id) { return trace.streams[trace.calls[id].stream].kind; };
  CallId first;
  CallId middle;
  for (const CallId last : ids(trace.calls)) {
    const Call& call = trace.calls[last];
    if (!is_work(trace, call) && !is_wait(trace, call) && call.kind != CallKind::await_event) continue;
    const bool is_transfer = call.kind == CallKind::copy || call.kind == CallKind::memset;
    const bool takes_part = (trace.shape_of(call) || (is_transfer && blocking_of(trace, call) == Blocking::never)) &&
                            facts.timeline.on_gpu(last) && facts.sites.origin(last).direct;
    const CallId before = std::exchange(first, middle);
    const CallId between = std::exchange(middle, takes_part ? last : CallId());
    if (!before || !between || !takes_part || kind_of(between) != StreamKind::legacy) continue;
    if (is_transfer || !is_launch(trace.calls[before])) continue;
    if (!is_blocking(kind_of(before)) || !is_blocking(kind_of(last)) || trace.calls[before].stream == call.stream)
      continue;
    if (trace.calls[before].context != call.context || trace.calls[between].context != call.context) continue;
    if (may_share_memory(trace, before, between, &Argument::allocation) ||
        may_share_memory(trace, between, last, &Argument::allocation) ||
        may_share_memory(trace, before, last, &Argument::address))
      continue;
    if (!leaves_room(trace, trace.calls[before]) || !leaves_room(trace, call) || !facts.sites.is_placed(between))
      continue;

    const Span earlier = facts.timeline.on_gpu(before).value();
    const Span later = facts.timeline.on_gpu(last).value();
    Partings& line = lines.try_emplace(facts.sites.site(between), Partings{{}, before, last}).first->second;
    ++line.count;
    line.add(between, later, std::min(Span{std::max(earlier.start, call.exit), earlier.end}.length(), later.length()));
  }
  Findings findings;
  for (const auto& [site, line] : lines) {
    if (line.count < kFewestPartings) continue;
    findings.push_back(line.finding(facts,
                                    DefaultStreamSerialises{facts.sites.name(line.before, line.example),
                                                            facts.sites.name(line.after, line.example), line.count},
                                    in_own_stream(facts, line.example)));
    findings.back().certain = false;  // the kernels may share what no argument points to
  }
  return findings;
}

}  // namespace

const Rule DefaultStreamSerialises::kRule{
    .name = "default-stream-serialises",
    .severity = Severity::warning,
    .title = "The default stream keeps other streams apart",
    .meaning =
        "Three or more times, work in the default stream comes between two kernels in other streams that could run "
        "side by side, and shares no argument's memory with them.",
    .help = "Give that work a stream of its own.",
    .line = "that work",
    .needs = {Sight::gpu_times, Sight::addresses, Sight::stream_kinds},
    .on_lost_time = true,
    .only_if_large = true,
    .find = default_stream_serialises,
};

}  // namespace kerntime::rules
