#include "resolve/frameworks.hpp"

#include "base/names.hpp"
#include "resolve/python_files.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

constexpr std::array<Spelling, 5> kSpellings = {{
    {"cudaDeviceSynchronize()", "cudaEventSynchronize()", "cudaEventRecord()", "cudaEventRecord(event, stream)",
     "cudaStreamWaitEvent()",
     "do more in each kernel, for example by moving the loop into it, or replay the launches as a CUDA graph.",
     "copy to or from pinned memory (cudaMallocHost), and wait once, where the data is needed."},
    {"torch.cuda.synchronize()", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "give each operator more data, fuse them with torch.compile(), or replay them as a CUDA graph.",
     "copy from or to pinned memory with non_blocking=True, and wait once, where the data is needed."},
    {"cupy.cuda.Device().synchronize()", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "give each operation more data, fuse them with cupy.fuse(), or capture them as a graph.",
     "keep the array on the GPU, and copy it once, where the host needs it."},
    {"block_until_ready() on the result", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "put the whole loop inside jax.jit(), with jax.lax.scan() or fori_loop().",
     "keep the array on the GPU, and fetch it once, where the host needs it."},
    {"numba.cuda.synchronize()", "synchronize()", "record()", "event.record(stream)", "event.wait(stream)",
     "do more in each kernel, for example by moving the loop into it.",
     "pass device arrays to the kernel, and call copy_to_host() once, where the host needs the data."},
}};

}  // namespace

const Spelling& spelling_in(Framework framework) { return kSpellings.at(static_cast<std::size_t>(framework)); }

Framework framework_at(std::string_view path) {
  const std::string_view package = within_packages(path);
  if (starts_with_any(package, {"torch/", "triton/"}) || file_name(path).starts_with("libtorch"))
    return Framework::torch;
  if (package.starts_with("cupy")) return Framework::cupy;
  if (starts_with_any(package, {"jax/", "jaxlib/", "jax_"})) return Framework::jax;
  return starts_with_any(package, {"numba/", "numba_cuda/"}) ? Framework::numba : Framework::cuda;
}

Framework framework_of(const Trace& trace, StackId stack) {
  if (trace.is_from(Profiler::pytorch)) return Framework::torch;
  bool in_python = false;
  for (; stack; stack = trace.stacks[stack].caller) {
    const Frame& frame = trace.frames[trace.stacks[stack].frame];
    in_python |= frame.language == Language::python;
    const Framework found = framework_at(trace.text(frame.module ? trace.modules[frame.module].path : frame.file));
    if (found != Framework::cuda && trace.scripted) return found;
  }
  if (!in_python) return Framework::cuda;
  for (const Module& module : trace.modules) {
    if (const Framework found = framework_at(trace.text(module.path)); found != Framework::cuda) return found;
  }
  for (const Frame& frame : trace.frames) {
    if (frame.language != Language::python) continue;
    if (const Framework found = framework_at(trace.text(frame.file)); found != Framework::cuda) return found;
  }
  return Framework::cuda;
}

}  // namespace kerntime
