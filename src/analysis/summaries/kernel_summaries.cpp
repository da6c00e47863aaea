#include <map>

#include "analysis/range_names.hpp"
#include "analysis/summaries/summaries.hpp"
#include "base/names.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

struct Samples {
  std::size_t count = 0;
  std::vector<Time> launch, queue, execution;
};

}  // namespace

std::map<std::pair<ShapeId, CallId>, std::size_t> kernels_of_whole_graphs(const Trace& trace) {
  std::map<GraphId, std::pair<CallId, std::size_t>> launches;
  for (const Activity& activity : trace.activities) {
    if (activity.kind != ActivityKind::whole_graph || !activity.call) continue;
    const Call& call = trace.calls[activity.call];
    if (call.kind == CallKind::launch_graph)
      ++launches.try_emplace(call.about<Graph>(), activity.call, 0).first->second.second;
  }
  std::map<std::pair<ShapeId, CallId>, std::size_t> counts;
  for (const GraphKernel& node : trace.graph_kernels) {
    if (const auto found = launches.find(node.graph); found != launches.end())
      counts[{node.shape, found->second.first}] += found->second.second;
  }
  return counts;
}

std::vector<KernelSummary> summarize_kernels(const Facts& facts) {
  const Trace& trace = facts.trace;
  const RangeNames ranges(trace);
  std::map<std::tuple<ShapeId, TextId, std::string_view>, Samples> groups;
  const auto samples_of = [&](ShapeId shape, CallId call) -> Samples& {
    if (!call) return groups[{shape, {}, {}}];
    const Origin& origin = facts.sites.origin(call);
    const bool by_library = !origin.direct && !origin.frames.empty();
    return groups[{shape, ranges.series_of(facts.timeline.range_of(call)),
                   by_library ? origin.api : std::string_view()}];
  };

  for (const Activity& activity : trace.activities) {
    if (activity.kind != ActivityKind::kernel || trace.is_left_over(activity)) continue;
    Samples& samples = samples_of(activity.shape, activity.call);
    ++samples.count;
    samples.execution.push_back(activity.end - activity.start);
    // A graph's kernels have no launch of their own.
    if (!activity.call || trace.calls[activity.call].kind != CallKind::launch) continue;
    const Call& launch = trace.calls[activity.call];
    samples.launch.push_back(launch.exit - launch.enter);
    samples.queue.push_back(Span{launch.exit, activity.start}.length());
  }
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!trace.shape_of(call) || !is_work(trace, call) || facts.timeline.on_gpu(id)) continue;
    Samples& samples = samples_of(trace.shape_of(call), id);
    ++samples.count;
    samples.launch.push_back(call.exit - call.enter);
  }
  for (const auto& [key, count] : kernels_of_whole_graphs(trace)) samples_of(key.first, key.second).count += count;

  std::vector<KernelSummary> summaries;
  for (auto& [key, samples] : groups) {
    const auto& [shape_id, range, launched_by] = key;
    const Shape& shape = trace.shapes[shape_id];
    std::optional<Time> longest;
    std::optional<Time> total;
    for (const Time time : samples.execution) {
      longest = std::max(longest.value_or(time), time);
      total = total.value_or(Time(0)) + time;
    }
    summaries.push_back({short_name(trace.text(shape.kernel)), std::string(trace.text(shape.kernel)),
                         std::string(ranges.shown(range)), std::string(launched_by), shape.grid, shape.block,
                         shape.shared_bytes, samples.count, median(samples.launch), median(samples.queue),
                         median(samples.execution), longest, total});
  }
  return summaries;
}

}  // namespace kerntime
