#include "analysis/jobs/other_processes.hpp"

#include "analysis/jobs/collectives.hpp"
#include "base/names.hpp"

namespace kerntime {
namespace {

bool has_loaded(const Trace& trace, std::initializer_list<std::string_view> libraries) {
  return std::ranges::any_of(trace.modules, [&](const Module& module) {
    return starts_with_any(file_name(trace.text(module.path)), libraries);
  });
}

bool is_communication(const Trace& trace, const Frame& frame) {
  const std::string_view function = trace.text(frame.function);
  // PyTorch's own profiler and loaders ask whether there is a job, and that is all that they do where there is none.
  if (function.starts_with("is_") || is_any_of(function, {"default_pg", "WORLD"})) return false;
  return starts_with_any(function, {"c10d::", "gloo:", "nccl:", "MPI_", "PMPI_"}) ||
         contains_any(trace.text(frame.file), {"torch/distributed/distributed_c10d.py", "mpi4py/"});
}

// PyTorch loads whatever it was built with, also where there is no one to talk to.
bool needs_what_it_loads(const Trace& trace) { return trace.rank || !has_loaded(trace, {"libtorch"}); }

}  // namespace

bool shares_memory_with_a_device(const Trace& trace) {
  return needs_what_it_loads(trace) && has_loaded(trace, {"libibverbs", "libfabric", "libcufile", "libgdrapi"});
}

bool communicates(const Trace& trace) {
  return (needs_what_it_loads(trace) && has_loaded(trace, {"libmpi", "libnvshmem", "libucp"})) ||
         std::ranges::any_of(trace.modules,
                             [&](const Module& module) { return contains(trace.text(module.path), "/mpi4py/"); }) ||
         std::ranges::any_of(trace.frames, [&](const Frame& frame) { return is_communication(trace, frame); }) ||
         std::ranges::any_of(trace.shapes, [&](const Shape& shape) { return is_collective(trace.text(shape.kernel)); });
}

bool may_communicate(const Trace& trace, const Recording& recording) {
  // PyTorch always has gloo and NCCL.
  const bool is_equipped = has_loaded(trace, {"libtorch"}) ? recording.processes.size() > 1
                                                           : has_loaded(trace, {"libnccl", "librccl", "libgloo"});
  return trace.rank || is_equipped || communicates(trace) ||
         std::ranges::count(trace.calls, CallKind::share, &Call::kind) != 0;
}

}  // namespace kerntime
