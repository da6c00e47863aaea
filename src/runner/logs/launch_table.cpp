#include "runner/logs/launch_table.hpp"

#include "base/names.hpp"

namespace kerntime {
namespace {

std::optional<Access> access_of(std::string_view type) {
  if (!type.ends_with('*')) return std::nullopt;
  if (type.ends_with(" volatile*")) return Access::polled;
  return type.ends_with(" const*") ? Access::read_only : Access::writable;
}

}  // namespace

void LaunchTable::add_kernel(const wire::Kernel& record, std::string_view mangled_name) {
  const std::string name = demangle(std::string(mangled_name));
  const std::vector<std::string_view> types = parameter_types(name);
  Kernel& kernel = kernels_[record.id] = {.name = intern_(name)};
  for (std::size_t i = 0; i < 64; ++i) {
    if ((record.wide_parameters >> i & 1U) == 0) continue;
    kernel.wide_parameters.push_back(i < types.size() ? access_of(types[i]) : Access::untyped);
  }
}

LaunchId LaunchTable::launch(const LogReader& log) {
  constexpr std::size_t kMostRemembered = 1 << 14;  // a loop counter among the arguments makes every launch new
  if (recent_.size() >= kMostRemembered) recent_.clear();
  LaunchId& id = recent_[log.bytes()];
  if (id) return id;

  const auto& record = log.as<wire::Launch>();
  const Kernel& kernel = kernels_[record.kernel];
  const auto values = log.tail<wire::Launch, std::uint64_t>();
  Launch launch{shape({kernel.name, record.grid, record.block, record.shared_bytes}),
                trace_.arguments.end_id().index()};
  for (std::size_t i = 0; i < std::min(values.size(), kernel.wide_parameters.size()); ++i) {
    const std::optional<Access> access = kernel.wide_parameters[i];
    if (!access || values[i] == 0) continue;
    const AllocationId allocation = handles_.allocation_at(values[i]);
    if (!allocation && access == Access::untyped) continue;  // a number, and none of a recording's business
    trace_.arguments.add({values[i], allocation, *access});
    ++launch.arguments;
  }
  return id = trace_.launches.add(launch);
}

ShapeId LaunchTable::shape(const Shape& shape) {
  ShapeId& id = shapes_[shape];
  if (!id) id = trace_.shapes.add(shape);
  return id;
}

void LaunchTable::memory_changed() {
  if (!recent_.empty()) recent_ = decltype(recent_)();  // clear() would wipe every bucket of a once large table
}

}  // namespace kerntime
