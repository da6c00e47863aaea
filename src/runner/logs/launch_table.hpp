#pragma once

#include <map>
#include <unordered_map>

#include "runner/logs/handles.hpp"
#include "runner/logs/log_reader.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// Fills a trace's shapes, launches and arguments, so that equal ones share a row.
class LaunchTable {
 public:
  LaunchTable(Trace& trace, Interner& intern, const Handles& handles)
      : trace_(trace), intern_(intern), handles_(handles) {}

  void add_kernel(const wire::Kernel& record, std::string_view mangled_name);

  // `log` is at a wire::Launch.
  LaunchId launch(const LogReader& log);
  ShapeId shape(const Shape& shape);
  // `log` is at a wire::GraphKernel. A graph's follow one another.
  void add_graph_kernel(GraphId id, const LogReader& log);

  // The same address may now lie in another allocation.
  void memory_changed();

 private:
  struct Kernel {
    TextId name;
    std::vector<std::optional<Access>> wide_parameters;  // nothing for one that is known not to be a pointer
  };

  // Those in structs come last.
  [[nodiscard]] std::vector<Argument> arguments_in(const Kernel& kernel, std::span<const std::uint64_t> values) const;

  Trace& trace_;
  Interner& intern_;
  const Handles& handles_;
  std::unordered_map<std::uint32_t, Kernel> kernels_;
  std::map<Shape, ShapeId> shapes_;
  std::unordered_map<std::string_view, LaunchId> recent_;  // keyed by the records themselves, in the mapped logs
};

}  // namespace kerntime
