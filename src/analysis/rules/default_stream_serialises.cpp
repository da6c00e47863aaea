#include <map>

#include "analysis/rules/cost_shared.hpp"

namespace kerntime::rules {
namespace {

constexpr std::size_t kFewestPartings = 3;

// Without any pointer among a kernel's arguments, what it uses is unknown.
bool may_share_memory(const Trace& trace, CallId one, CallId other) {
  const std::span mine = trace.arguments_of(trace.calls[one]);
  const std::span theirs = trace.arguments_of(trace.calls[other]);
  const auto conflicts = [&](const Argument& argument) {
    return !argument.allocation || std::ranges::any_of(theirs, [&](const Argument& each) {
      return each.allocation == argument.allocation &&
             (each.access != Access::read_only || argument.access != Access::read_only);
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

// Three kernels in a row, of which the middle one is in the legacy stream. It may be there to order the other two, so
// no two of them may share memory.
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
    const bool is_kernel = trace.shape_of(call) && facts.timeline.on_gpu(last) && facts.sites.origin(last).direct;
    const CallId before = std::exchange(first, middle);
    const CallId between = std::exchange(middle, is_kernel ? last : CallId());
    if (!before || !between || !is_kernel || kind_of(between) != StreamKind::legacy) continue;
    if (!is_blocking(kind_of(before)) || !is_blocking(kind_of(last)) || trace.calls[before].stream == call.stream)
      continue;
    if (trace.calls[before].context != call.context || trace.calls[between].context != call.context) continue;
    if (may_share_memory(trace, before, between) || may_share_memory(trace, between, last) ||
        may_share_memory(trace, before, last))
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
    findings.push_back(
        line.finding(facts, DefaultStreamSerialises{facts.sites.name(line.before, line.example),
                                                    facts.sites.name(line.after, line.example), line.count}));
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
        "Three or more times, a kernel in the default stream comes between two in other streams that could run side by "
        "side, and shares no argument's memory with them.",
    .help = "Give that kernel a stream of its own.",
    .line = "that kernel's launch",
    .needs = {Sight::gpu_times, Sight::addresses, Sight::stream_kinds},
    .on_lost_time = true,
    .only_if_large = true,
    .find = default_stream_serialises,
};

}  // namespace kerntime::rules
