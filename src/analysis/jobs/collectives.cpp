#include "analysis/jobs/collectives.hpp"

#include "base/names.hpp"

namespace kerntime {
namespace {

// A sender or a root may be done before the others come. Where one kernel serves every operation, as RCCL's does, its
// name says nothing, and only the times can.
bool is_meeting(std::string_view kernel) {
  const std::string name = base_name(kernel);
  return contains_any(name, {"AllReduce", "ReduceScatter"}) || !contains_any(name, {"SendRecv", "Broadcast", "Reduce"});
}

struct DeviceTime {
  Spans collective, compute;
  bool has_collectives = false;
};

}  // namespace

bool is_collective(std::string_view kernel) {
  return contains(kernel, "ccl") && starts_with_any(bare_name(kernel), {"nccl", "rccl", "msccl"});
}

Collectives find_collectives(const Trace& trace) {
  Collectives found;
  Table<Shape, bool> collective(trace.shapes.size());
  Table<Shape, std::vector<Span>*> meetings(trace.shapes.size());
  bool any = false;
  for (const ShapeId id : ids(trace.shapes)) {
    const std::string_view kernel = trace.text(trace.shapes[id].kernel);
    if (!is_collective(kernel)) continue;
    collective[id] = any = true;
    if (is_meeting(kernel)) meetings[id] = &found.meetings[std::string(kernel)];
  }
  if (!any) return found;

  CollectiveUse use;
  std::map<DeviceId, DeviceTime> devices;
  for (const Activity& activity : trace.activities) {
    if (activity.kind != ActivityKind::kernel) continue;
    const Span span{activity.start, activity.end};
    DeviceTime& device = devices[activity.device];
    if (!collective[activity.shape]) {
      device.compute.add(span);
      continue;
    }
    ++use.count;
    device.has_collectives = true;
    device.collective.add(span);
    if (meetings[activity.shape] != nullptr) meetings[activity.shape]->push_back(span);
  }
  for (const auto& [id, device] : devices) {
    found.devices += device.has_collectives ? 1 : 0;
    use.time += device.collective.total();
    use.compute += device.compute.total();
    use.exposed += device.collective.without(device.compute).total();
  }
  if (use.count != 0) found.use = use;
  return found;
}

}  // namespace kerntime
