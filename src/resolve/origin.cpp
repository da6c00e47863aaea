#include "resolve/origin.hpp"

#include <cctype>

#include "base/names.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

bool is_api_name(std::string_view function, std::string_view prefix) {
  return function.starts_with(prefix) && function.size() > prefix.size() &&
         std::isupper(static_cast<unsigned char>(function[prefix.size()])) != 0;
}

// The insides of the CUDA runtime, and the code that nvcc generates to call it.
bool is_runtime_internal(std::string_view function) {
  return starts_with_any(qualified_name(function), {"libcudart_static", "__cuda", "cudart::", "__device_stub__",
                                                    "__wrapper__device_stub", "__sti__", "__nv_", "cuos"});
}

// NVIDIA's libraries, which may be linked statically.
bool is_library_function(std::string_view function) {
  for (const std::string_view library : {"cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn", "nccl", "npp"}) {
    if (is_api_name(function, library) || function.starts_with("lib" + std::string(library))) return true;
  }
  return false;
}

// The same entry point as a header's overload of it, which the user called.
bool wraps(std::string_view outer, std::string_view inner) {
  return inner.starts_with(outer) || (outer == "cudaMallocHost" && inner == "cudaHostAlloc") ||
         (outer == "cudaMallocAsync" && inner == "cudaMallocFromPoolAsync");
}

std::string without_stream_form(std::string name) {
  if (name.ends_with("_ptsz") || name.ends_with("_ptds")) name.resize(name.size() - std::string_view("_ptsz").size());
  return name;
}

bool is_lost(const Frame& frame) { return frame.tail_call && !frame.module; }

// Demanglers differ in their spaces.
std::string without_spaces(std::string_view name) {
  std::string rest(name);
  std::erase(rest, ' ');
  return rest;
}

// A constructor goes by the name of its class.
std::string called_name(std::string_view function) {
  std::string name = bare_name(function);
  const std::string last = base_name(function);
  if (name.ends_with(last + "::" + last)) name.resize(name.size() - last.size() - 2);
  return name;
}

// What the user wrote, where the runtime's frame is gone or has no name.
std::string runtime_name(const Call& call, std::string_view driver_name) {
  if (call.kind == CallKind::wait_device) return "cudaDeviceSynchronize";
  if (call.kind == CallKind::copy) return call.has(CallFlag::async) ? "cudaMemcpyAsync" : "cudaMemcpy";
  if (driver_name == "cuMemFree") return "cudaFree";
  return is_api_name(driver_name, "cu") ? "cuda" + std::string(driver_name.substr(2)) : std::string(driver_name);
}

}  // namespace

bool starts_a_library(std::string_view api) {
  return starts_with_any(api,
                         {"cublasCreate", "cublasLtCreate", "cudnnCreate", "cusparseCreate_", "cusolverDnCreate",
                          "cusolverSpCreate", "cufftPlan", "cufftMakePlan", "curandCreateGenerator", "ncclCommInit"}) ||
         api == "cusparseCreate";
}

OriginFinder::OriginFinder(const Trace& trace, const SourceLines& source) : trace_(trace), source_(source) {
  for (const Shape& shape : trace.shapes) kernels_.insert(without_spaces(trace.text(shape.kernel)));
  for (const Frame& frame : trace.frames) {
    if (frame.function) named_modules_.insert(frame.module);
  }
}

// How many of the innermost frames are the CUDA runtime's.
std::size_t OriginFinder::runtime_depth(const std::vector<FrameId>& stack, std::string& api) const {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < stack.size(); ++at) {
    const Frame& frame = trace_.frames[stack[at]];
    if (is_lost(frame)) break;
    const std::string_view function = trace_.text(frame.function);
    const std::string name = without_stream_form(base_name(function));
    const bool in_runtime =
        frame.module && file_name(trace_.text(trace_.modules[frame.module].path)).starts_with("libcudart");
    const bool users_line = frame.file && !is_installed_source(trace_.text(frame.file));
    // cudaLaunchKernelEx does its work in a lambda.
    const bool in_header = frame.file ? file_name(trace_.text(frame.file)) == "cuda_runtime.h"
                                      : function.starts_with("cudaLaunchKernelEx<");
    if (is_api_name(name, "cuda") && !users_line && (api.empty() || wraps(name, api))) {
      api = name;
    } else if (!in_runtime && !in_header && !is_runtime_internal(function)) {
      if (frame.function || frame.file) break;
      continue;  // the static runtime has functions with no name
    }
    depth = at + 1;
  }
  return depth;
}

bool OriginFinder::is_users(const Frame& frame) const {
  if (frame.language == Language::native && (!frame.module || !trace_.modules[frame.module].own)) return false;
  const std::string_view function = qualified_name(trace_.text(frame.function));
  if (starts_with_any(function, {"thrust::", "cub::"}) || is_runtime_internal(function)) return false;
  if (frame.file) return !is_installed_source(trace_.text(frame.file));
  if (function.empty()) return !named_modules_.contains(frame.module);
  return !starts_with_any(function,
                          {"std::", "__gnu_cxx::", "cuda::std::", "cuda::__", "nvtx", "__libc_", "__interceptor_"}) &&
         !is_any_of(function, {"_start", "omp_get_wtime", "execute_native_thread_routine"});
}

// nvcc gives a kernel's name, and its line, to the host function that launches it.
bool OriginFinder::is_kernel_stub(const std::vector<FrameId>& stack, std::size_t depth) const {
  const std::string_view function = trace_.text(trace_.frames[stack[depth]].function);
  if (function.empty()) return false;
  if (contains(function, "(") && kernels_.contains(without_spaces(function))) return true;
  const std::string_view inner = depth > 0 ? trace_.text(trace_.frames[stack[depth - 1]].function) : "";
  const std::string name = base_name(function);
  return contains(inner, "__device_stub_") &&
         (contains(inner, std::to_string(name.size()) + name) || base_name(inner).ends_with("_stub_" + name));
}

Origin OriginFinder::find(const Call& call) const {
  std::vector<FrameId> stack;
  for (StackId at = call.stack; at; at = trace_.stacks[at].caller) stack.push_back(trace_.stacks[at].frame);
  std::vector<FrameId> chain = stack;
  std::erase_if(chain, [&](FrameId frame) { return trace_.frames[frame].language != Language::native; });
  Origin origin = find_native(call, chain);
  if (trace_.imported) return origin.frames.empty() ? find_imported_origin(trace_, call, stack) : origin;
  if (chain.size() == stack.size()) return origin;

  // An extension of the user's own is the better place, if it has lines.
  Origin in_python = find_python_origin(trace_, call, stack, source_);
  if (origin.frames.empty() || !trace_.frames[origin.frames.front()].file) return in_python;
  origin.frames.insert(origin.frames.end(), in_python.frames.begin(), in_python.frames.end());
  return origin;
}

Origin OriginFinder::find_native(const Call& call, const std::vector<FrameId>& stack) const {
  const auto function_at = [&](std::size_t depth) { return trace_.text(trace_.frames[stack[depth]].function); };

  Origin origin;
  std::size_t runtime = runtime_depth(stack, origin.api);
  while (runtime > 0 && runtime < stack.size() && is_kernel_stub(stack, runtime)) ++runtime;
  if (call.kind == CallKind::clock_read && runtime > 0) return origin;  // the runtime's own read
  const bool stripped = !stack.empty() && !named_modules_.contains(trace_.frames[stack.front()].module);
  if (origin.api.empty()) {
    origin.api = runtime > 0 || stripped ? runtime_name(call, trace_.text(call.name)) : trace_.text(call.name);
  }

  std::size_t first = runtime;
  for (std::size_t depth = runtime; depth < stack.size(); ++depth) {
    if (!trace_.frames[stack[depth]].file && is_library_function(function_at(depth))) first = depth + 1;
  }
  while (first < stack.size() && !is_users(trace_.frames[stack[first]])) ++first;
  for (std::size_t depth = first; depth < stack.size(); ++depth) {
    if (is_users(trace_.frames[stack[depth]])) origin.frames.push_back(stack[depth]);
  }
  if (origin.frames.empty()) return origin;

  // With a static C++ library, std::chrono's now() is a frame of the program's, but it is what the user called.
  const bool through_now =
      call.kind == CallKind::clock_read && first == 1 && is_any_of(base_name(function_at(0)), {"now", "omp_get_wtime"});
  origin.direct = first == runtime || through_now;
  origin.jumped = first == runtime + 1 && is_lost(trace_.frames[stack[runtime]]);
  origin.deliberate = origin.jumped;
  if (first > runtime && !function_at(first - 1).empty()) origin.api = called_name(function_at(first - 1));
  return origin;
}

}  // namespace kerntime
