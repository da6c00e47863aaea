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
  Launch launch{shape({kernel.name, record.grid, record.block, record.shared_bytes}),
                trace_.arguments.end_id().index()};
  for (const Argument& argument : arguments_in(kernel, log.tail<wire::Launch, std::uint64_t>())) {
    trace_.arguments.add(argument);
    ++(argument.access == Access::in_struct ? launch.in_structs : launch.arguments);
  }
  return id = trace_.launches.add(launch);
}

void LaunchTable::add_graph_kernel(GraphId id, const LogReader& log) {
  constexpr std::uint32_t kMostArguments = 256;  // each launch of the graph is checked against them all
  const auto& record = log.as<wire::GraphKernel>();
  const Kernel& kernel = kernels_[record.kernel];
  if (record.is_listed)
    trace_.graph_kernels.add({id, shape({kernel.name, record.grid, record.block, record.shared_bytes})});

  Graph& graph = trace_.graphs[id];
  if (graph.arguments == 0) graph.first_argument = trace_.arguments.end_id().index();
  if (graph.arguments == kMostArguments) return;
  for (const Argument& argument : arguments_in(kernel, log.tail<wire::GraphKernel, std::uint64_t>())) {
    const auto is_same = [&](const Argument& known) {
      return known.address == argument.address && known.access == argument.access;
    };
    const auto known = std::span<const Argument>(trace_.arguments).subspan(graph.first_argument, graph.arguments);
    if (!argument.allocation || graph.arguments == kMostArguments || std::ranges::any_of(known, is_same)) continue;
    trace_.arguments.add(argument);
    ++graph.arguments;
  }
}

std::vector<Argument> LaunchTable::arguments_in(const Kernel& kernel, std::span<const std::uint64_t> values) const {
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<Access> access =
        i < kernel.wide_parameters.size() ? kernel.wide_parameters[i] : Access::in_struct;
    if (!access || values[i] == 0) continue;
    const AllocationId allocation = handles_.allocation_at(values[i]);
    // A number is none of a recording's business.
    if (allocation || (access != Access::untyped && access != Access::in_struct))
      arguments.push_back({values[i], allocation, *access});
  }
  return arguments;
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
