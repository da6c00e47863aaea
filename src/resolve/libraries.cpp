#include "resolve/libraries.hpp"

#include "base/names.hpp"

namespace kerntime {
namespace {

std::string_view calling_module(const Trace& trace, const Call& call) {
  for (StackId at = call.stack; at; at = trace.stacks[at].caller) {
    const ModuleId module = trace.frames[trace.stacks[at].frame].module;
    const std::string_view name = module ? file_name(trace.text(trace.modules[module].path)) : "";
    if (!name.starts_with("libcudart")) return name;
  }
  return {};
}

}  // namespace

bool is_from_math_library(const Trace& trace, const Call& call) {
  return starts_with_any(calling_module(trace, call),
                         {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse"});
}

bool is_from_torch(const Trace& trace, const Call& call) {
  return starts_with_any(calling_module(trace, call), {"libtorch_", "libc10"});
}

}  // namespace kerntime
