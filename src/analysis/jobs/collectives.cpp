#include "analysis/jobs/collectives.hpp"

namespace kerntime {
namespace {

struct DeviceTime {
  Spans collective, compute;
  bool has_collectives = false;
};

}  // namespace

Collectives find_collectives(const Program& program) {
  const Trace& trace = program.trace;
  const Packages& packages = program.sites.packages();
  Collectives found;
  Table<Shape, std::vector<Span>*> meetings(trace.shapes.size());
  bool any = false;
  for (const ShapeId id : ids(trace.shapes)) {
    any |= packages.is_collective(id);
    if (packages.is_meeting(id)) meetings[id] = &found.meetings[std::string(trace.text(trace.shapes[id].kernel))];
  }
  if (!any) return found;

  CollectiveUse use;
  std::map<DeviceId, DeviceTime> devices;
  for (const Activity& activity : trace.activities) {
    if (activity.kind != ActivityKind::kernel) continue;
    const Span span{activity.start, activity.end};
    DeviceTime& device = devices[activity.device];
    if (!packages.is_collective(activity.shape)) {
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
