#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "analysis/words.hpp"
#include "trace/names.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

constexpr Time kShortestKernel = 20us;  // a shorter one would gain little from more threads

struct Usage {
  CallId launch;
  DeviceId device;
  std::size_t count = 0;
  Time time{};
};

}  // namespace

Findings underfilled_gpu(const Facts& facts) {
  const Trace& trace = facts.trace;
  Table<Shape, Usage> usages(trace.shapes.size());
  Time all{};
  for (const Activity& activity : trace.activities) {
    if (activity.kind != ActivityKind::kernel) continue;
    Usage& usage = usages[activity.shape];
    usage = {activity.call, activity.device, usage.count + 1, usage.time + (activity.end - activity.start)};
    all += activity.end - activity.start;
  }
  // Small kernels that run side by side may fill the GPU between them.
  if (facts.timeline.gpu_busy().total() * static_cast<Time::rep>(trace.devices.size()) < all * 3 / 4) return {};

  Findings findings;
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
    if (room <= 0) continue;
    if (product(shape.grid) * 2 >= device.multiprocessors && threads > 64.0 * device.multiprocessors) continue;
    findings.push_back({
        .rule = kUnderfilledGpu,
        .place = facts.sites.place(usage.launch),
        .count = usage.count,
        .message = fmt::format("{} leaves most of the GPU empty", short_name(trace.text(shape.kernel))),
        .detail = fmt::format("Its {}×{} threads are {:.1f}% of the {} that this GPU's {} multiprocessors hold, and it "
                              "takes {} of all kernel time.",
                              product(shape.grid), product(shape.block), 100 * threads / room,
                              with_commas(static_cast<std::uint64_t>(room)), device.multiprocessors,
                              percent(usage.time, all)),
        .fix = "if there is work for more threads, launch more blocks: cudaOccupancyMaxPotentialBlockSize() gives a "
               "full shape.",
    });
  }
  return findings;
}

}  // namespace kerntime::rules
