#include <map>

#include "analysis/rules/shared.hpp"
#include "base/names.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr Time kShortestKernel = 20us;  // a shorter one would gain little from more threads

struct Usage {
  CallId launch;  // the longest
  DeviceId device;
  std::size_t count = 0;
  Time time{}, longest{-1};
};

Findings underfilled_gpu(const Facts& facts) {
  const Trace& trace = facts.trace;
  Table<Shape, Usage> usages(trace.shapes.size());
  Time all{};
  for (const Activity& activity : trace.activities) {
    if (activity.kind != ActivityKind::kernel) continue;
    Usage& usage = usages[activity.shape];
    const Time length = activity.end - activity.start;
    if (length > usage.longest) usage = {activity.call, activity.device, usage.count, usage.time, length};
    ++usage.count;
    usage.time += length;
    all += length;
  }
  // Small kernels that run side by side may fill the GPU between them.
  if (facts.timeline.gpu_busy().total() * static_cast<Time::rep>(trace.devices.size()) < all * 3 / 4) return {};

  Findings findings;
  std::map<std::pair<SiteId, TextId>, std::size_t> found_at;
  for (const ShapeId id : ids(usages)) {
    const Usage& usage = usages[id];
    if (!usage.launch || !usage.device || !facts.sites.origin(usage.launch).direct || usage.time * 5 < all ||
        usage.time < kShortestKernel * static_cast<Time::rep>(usage.count)) {
      continue;
    }
    // Big blocks with many registers fill a multiprocessor with few threads, so only the plain cases count: most
    // multiprocessors have no block, or each has at most two warps.
    const Shape& shape = trace.shapes[id];
    const Device& device = trace.devices[usage.device];
    const double threads = threads_in(shape);
    // A collective takes few blocks on purpose, and ROCm's traces give no shape.
    if (threads_held_by(device) <= 0 || threads == 0 || facts.sites.packages().is_collective(id)) continue;
    if (product(shape.grid) * 2 >= device.multiprocessors && threads > 64.0 * device.multiprocessors) continue;
    // Several shapes of one kernel on one line are one mistake.
    const auto [seen, added] = found_at.try_emplace({facts.sites.site(usage.launch), shape.kernel}, findings.size());
    if (!added) {
      findings[seen->second].count += usage.count;
      continue;
    }
    findings.push_back({
        .evidence = evidence_of(UnderfilledGpu{short_name(trace.text(shape.kernel)), shape, device, usage.time, all}),
        .place = facts.sites.place(usage.launch),
        .count = usage.count,
    });
  }
  return findings;
}

}  // namespace

const Rule UnderfilledGpu::kRule{
    .name = "underfilled-gpu",
    .severity = Severity::note,
    .title = "A kernel leaves most of the GPU empty",
    .meaning =
        "A kernel of 20 µs or more takes a fifth of all kernel time, with blocks for under half the multiprocessors or "
        "at most two warps for each.",
    .help = "Launch more threads. kerntime tune searches for a faster shape.",
    .line = "the launch",
    .needs = {Sight::gpu_times},
    .find = underfilled_gpu,
};

}  // namespace kerntime::rules
