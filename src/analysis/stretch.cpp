#include "analysis/stretch.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr Time kForAWave = 250ns, kForANode = 150ns, kForARecordedNode = 250ns;
// CUPTI makes the launch of a graph visit every node, and the GPU may idle meanwhile.
constexpr Time kToVisitANode = 1us, kToVisitARecordedNode = 4us;
constexpr double kFewestWaves = 4;  // below this it is within what any two launches differ by
constexpr double kMostBlocksOnEach = 32;

Time added_to(const Trace& trace, ShapeId id, DeviceId on) {
  if (!on) return {};
  const Shape& shape = trace.shapes[id];
  const Device& device = trace.devices[on];
  const double resident =
      device.multiprocessors * std::min(device.threads_per_multiprocessor / product(shape.block), kMostBlocksOnEach);
  const double waves = resident > 0 ? product(shape.grid) / resident : 0;
  return waves >= kFewestWaves ? most_added_to_waves(waves) : 0ns;
}

}  // namespace

Time most_added_to_waves(double waves) {
  constexpr double kMostWaves = 1e9;
  return kForAWave * std::llround(std::min(waves, kMostWaves));
}

Stretch::Stretch(const Program& program, const Timeline& timeline) {
  const Trace& trace = program.trace;
  if (program.visibility.recorded_by() != RecordedBy::kerntime) return;
  struct Added {
    Time on_gpu{}, to_launch{};
  };
  std::unordered_map<GraphId, Added> of_whole_graphs;
  std::map<CallId, Time> to_launches;
  for (const Activity& activity : trace.activities) {
    if (!activity.call || !activity.on_gpu()) continue;
    const Call& call = trace.calls[activity.call];
    Added added{activity.kind == ActivityKind::kernel ? added_to(trace, activity.shape, activity.device) : 0ns};
    if (call.kind == CallKind::launch_graph && activity.kind == ActivityKind::whole_graph) {
      if (of_whole_graphs.empty()) {
        for (const GraphKernel& node : trace.graph_kernels) {
          of_whole_graphs[node.graph].on_gpu += kForANode + added_to(trace, node.shape, activity.device);
          of_whole_graphs[node.graph].to_launch += kToVisitANode;
        }
      }
      added = of_whole_graphs[call.about<Graph>()];
    } else if (call.kind == CallKind::launch_graph) {
      added = {added.on_gpu + kForARecordedNode, kToVisitARecordedNode};
    }
    // No kernel was seen to owe more than a third of its recorded time to this, however many its waves.
    if (added.on_gpu > 0ns)
      sums_.push_back({activity.call, std::min(added.on_gpu, (activity.end - activity.start) / 3)});
    if (added.to_launch > 0ns) to_launches[activity.call] += added.to_launch;
  }
  for (const auto& [id, most] : to_launches) {
    const Span before_it_ran{trace.calls[id].enter, std::max(trace.calls[id].exit, timeline.on_gpu(id).value().start)};
    sums_.push_back({id, std::min(most, timeline.idle(before_it_ran))});
  }
  std::ranges::sort(sums_, {}, &Sum::call);
  for (std::size_t i = 1; i < sums_.size(); ++i) sums_[i].so_far += sums_[i - 1].so_far;
}

Time Stretch::between(CallId first, CallId last) const {
  const auto before = [&](auto end) { return end == sums_.begin() ? 0ns : std::prev(end)->so_far; };
  return std::max(0ns, before(std::ranges::upper_bound(sums_, last, {}, &Sum::call)) -
                           before(std::ranges::lower_bound(sums_, first, {}, &Sum::call)));
}

}  // namespace kerntime
