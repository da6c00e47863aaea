#include <fmt/format.h>

#include <map>

#include "analysis/jobs/collectives.hpp"
#include "analysis/rules/rules.hpp"
#include "base/names.hpp"
#include "base/words.hpp"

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

}  // namespace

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
    const double room = 1.0 * device.multiprocessors * device.threads_per_multiprocessor;
    // A collective takes few blocks on purpose, and ROCm's traces give no shape.
    if (room <= 0 || threads == 0 || is_collective(trace.text(shape.kernel))) continue;
    if (product(shape.grid) * 2 >= device.multiprocessors && threads > 64.0 * device.multiprocessors) continue;
    // Several shapes of one kernel on one line are one mistake.
    const auto [seen, added] = found_at.try_emplace({facts.sites.site(usage.launch), shape.kernel}, findings.size());
    if (!added) {
      findings[seen->second].count += usage.count;
      continue;
    }
    const double share = 100 * threads / room;
    findings.push_back({
        .rule = kUnderfilledGpu,
        .place = facts.sites.place(usage.launch),
        .count = usage.count,
        .message = fmt::format("{} leaves most of the GPU empty", short_name(trace.text(shape.kernel))),
        .detail = fmt::format(
            "Its {}×{} threads are {} of the {} that this GPU's {} multiprocessors hold, and its "
            "launches of this shape take {} of all kernel time.",
            product(shape.grid), product(shape.block), share < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", share),
            with_commas(static_cast<std::uint64_t>(room)), device.multiprocessors, percent(usage.time, all)),
        .fix = "if there is work for more threads, launch more blocks: cudaOccupancyMaxPotentialBlockSize() gives a "
               "full shape.",
    });
  }
  return findings;
}

}  // namespace kerntime::rules
