// One walk over a stack sorts its frames into the user's and what lies beneath them. The call is then named from the
// best evidence that the place has: the native function that it called, its line of Python, or a profiler's frames.
#include "resolve/stack_walker.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/names.hpp"
#include "resolve/python_names.hpp"
#include "resolve/semantics.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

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
  return fits_pattern("cu^*", driver_name) ? "cuda" + std::string(driver_name.substr(2)) : std::string(driver_name);
}

}  // namespace

struct StackWalker::Walk {
  std::vector<FrameId> native, python;  // the user's
  FrameId stand_in;                     // a profiler's range or operator, round all the rest
  std::string runtime_api;              // the runtime's function, if it has a frame
  bool through_runtime = false, has_python = false, has_own_code = false;

  // What lies beneath the user's innermost frame, innermost first.
  std::vector<FrameId> libraries;  // native, outside the runtime
  std::vector<FrameId> functions;  // of Python packages
  std::vector<std::string_view> operators;
  FrameId innermost_native, builtin, operation;  // the last two are a profiler's
  Traits beneath = 0;
  Traits anywhere = 0;   // on the whole stack, modules included
  Traits innermost = 0;  // the first that name a framework
  ModuleId caller;       // the innermost module that is not the runtime

  [[nodiscard]] bool has(Traits traits) const { return (beneath & traits) != 0; }
};

StackWalker::StackWalker(const Trace& trace, const Packages& packages, const SourceLines& source)
    : trace_(trace), packages_(packages), source_(source) {
  for (const Shape& shape : trace.shapes) kernels_.insert(without_spaces(trace.text(shape.kernel)));
}

// How many of the innermost frames are the CUDA runtime's, or stubs that launch a kernel through it.
std::size_t StackWalker::runtime_depth(std::span<const FrameId> stack, std::string& api) const {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < stack.size(); ++at) {
    const Frame& frame = trace_.frames[stack[at]];
    if (frame.language != Language::native || is_lost(frame)) break;
    const std::string name = without_stream_form(base_name(function(stack[at])));
    const bool users_line = frame.file && !is_installed_source(trace_.text(frame.file));
    // cudaLaunchKernelEx does its work in a lambda.
    const bool in_header = frame.file ? file_name(trace_.text(frame.file)) == "cuda_runtime.h"
                                      : function(stack[at]).starts_with("cudaLaunchKernelEx<");
    if (fits_pattern("cuda^*", name) && !users_line && (api.empty() || wraps(name, api))) {
      api = name;
    } else if (!in_header && !packages_.has(frame.module, trait::runtime) &&
               !packages_.has(stack[at], trait::runtime)) {
      if (frame.function || frame.file) break;
      continue;  // the static runtime has functions with no name
    }
    depth = at + 1;
  }
  while (depth > 0 && depth < stack.size() && is_kernel_stub(stack[depth], stack[depth - 1])) ++depth;
  return depth;
}

// nvcc gives a kernel's name, and its line, to the host function that launches it.
bool StackWalker::is_kernel_stub(FrameId frame, FrameId inner) const {
  if (function(frame).empty() || trace_.frames[frame].language != Language::native) return false;
  if (contains(function(frame), "(") && kernels_.contains(without_spaces(function(frame)))) return true;
  if (!contains(function(inner), "__device_stub_")) return false;
  const std::string name = base_name(function(frame));
  return contains(function(inner), std::to_string(name.size()) + name) ||
         base_name(function(inner)).ends_with("_stub_" + name);
}

StackWalker::Walk StackWalker::walk(const Call& call) const {
  std::vector<FrameId> all;
  for (StackId at = call.stack; at; at = trace_.stacks[at].caller) all.push_back(trace_.stacks[at].frame);
  Walk walk;
  std::span<const FrameId> stack = all;
  if (stack.size() > 1 && trace_.frames[stack.front()].language == Language::entry) {
    walk.stand_in = stack.back();
    stack = stack.subspan(1, stack.size() - 2);
  }
  const std::size_t runtime = runtime_depth(stack, walk.runtime_api);
  walk.through_runtime = runtime > 0;
  // The program's frames are not the user's in the runtime's own clock read, or inside a library that is linked in.
  std::size_t first_users = call.kind == CallKind::clock_read && runtime > 0 ? stack.size() : runtime;
  for (std::size_t at = first_users; at < stack.size(); ++at) {
    if (!trace_.frames[stack[at]].file && packages_.has(stack[at], trait::library)) first_users = at + 1;
  }

  for (std::size_t at = 0; at < stack.size(); ++at) {
    const FrameId id = stack[at];
    const Frame& frame = trace_.frames[id];
    const bool is_native = frame.language == Language::native;
    const Traits traits = packages_.traits(id) | packages_.traits(frame.module);
    walk.anywhere |= traits;
    if (walk.innermost == 0) walk.innermost = traits & trait::framework;
    if (is_native && !walk.innermost_native) walk.innermost_native = id;
    if (!walk.caller && !packages_.has(frame.module, trait::runtime)) walk.caller = frame.module;
    walk.has_own_code |= frame.module && trace_.modules[frame.module].own;
    if (packages_.is_users(id) && (!is_native || at >= first_users)) {
      (is_native ? walk.native : walk.python).push_back(id);
    } else if (walk.python.empty() && at >= runtime) {
      walk.beneath |= packages_.traits(id);
      if (!operator_of(trace_, frame).empty()) walk.operators.push_back(operator_of(trace_, frame));
      if (is_native && walk.native.empty()) walk.libraries.push_back(id);
      if (frame.language == Language::builtin && !walk.has_python) walk.builtin = id;
      if (frame.language == Language::operation) walk.operation = id;
      if (frame.language == Language::python && frame.file) walk.functions.push_back(id);
    }
    walk.has_python |= frame.language == Language::python;
  }
  // An extension of the user's own is a better place than the script only if it has lines.
  if (walk.has_python && !walk.native.empty() && !trace_.frames[walk.native.front()].file) walk.native.clear();
  return walk;
}

Origin StackWalker::origin_of(const Call& call, const Call* last_launch, const Call* last_work) const {
  const Walk walk = this->walk(call);
  Origin origin{.frames = walk.native};
  origin.frames.insert(origin.frames.end(), walk.python.begin(), walk.python.end());
  if (origin.frames.empty() && walk.stand_in) origin.frames = {walk.stand_in};
  if (walk.has_python) origin.modules = modules_in(call.stack);
  origin.framework = packages_.framework();
  if (origin.framework != Framework::cuda && walk.innermost != 0) origin.framework = framework_in(walk.innermost);
  origin.preparing = (walk.anywhere & trait::prepares) != 0;
  origin.deliberate = origin.preparing || walk.has(trait::waits_openly) || call.has(CallFlag::by_profiler);
  origin.by_profiler = (walk.anywhere & trait::profiler) != 0 || call.has(CallFlag::by_profiler);
  origin.in_driver = (walk.anywhere & trait::driver) != 0;
  origin.by_math_library = packages_.has(walk.caller, trait::math);
  origin.stray_addresses = packages_.has(walk.caller, trait::stray_addresses);
  origin.private_buffer = walk.has(trait::private_buffers);
  if (!walk.native.empty() || (!walk.has_python && !walk.stand_in)) {
    name_native(call, walk, origin);
  } else {
    name_through_packages(call, last_work, walk, origin);
  }

  // With no line tables, Thrust's inlined wait looks like the user's. The kernel before it gives it away.
  if (origin.direct && call.kind == CallKind::wait_stream && !trace_.frames[origin.frames.front()].file &&
      last_launch != nullptr && packages_.has(trace_.shape_of(*last_launch), trait::thrust)) {
    origin.direct = false;
    origin.api = "Thrust call";
    origin.request = Request::thrust;
  }
  return origin;
}

// A profiler has a frame for each module. Otherwise the class is the one that defines its forward.
std::vector<std::string> StackWalker::modules_in(StackId stack) const {
  constexpr std::string_view kProfiled = "nn.Module: ", kForward = ".forward";
  std::vector<std::string> modules;
  std::string pending;  // a forward, which decorators may wrap
  for (; stack; stack = trace_.stacks[stack].caller) {
    const FrameId id = trace_.stacks[stack].frame;
    const std::string_view name = function(id);
    if (trace_.imported) {
      if (name.starts_with(kProfiled))
        modules.emplace_back(name.substr(kProfiled.size(), name.rfind('_') - kProfiled.size()));
    } else if (name.ends_with(kForward)) {
      pending = without_class(name.substr(0, name.size() - kForward.size()));
    } else if (name == kForward.substr(1)) {  // CPython 3.10 does not have the class
      pending = fmt::format("forward ({})", file_name(trace_.text(trace_.frames[id].file)));
    } else if (packages_.has(id, trait::runs_module) && !pending.empty()) {
      modules.push_back(std::exchange(pending, {}));
    }
  }
  return modules;
}

void StackWalker::name_through_packages(const Call& call, const Call* last_work, const Walk& walk,
                                        Origin& origin) const {
  const auto is_timeit = [&](FrameId frame) { return packages_.has(frame, trait::timeit); };
  const auto package = std::ranges::find_if_not(
      walk.functions, [&](FrameId frame) { return packages_.has(frame, trait::plumbing | trait::timeit); });
  if (package != walk.functions.end()) {
    origin.package_frame = *package;
    origin.within =
        fmt::format("{} ({})", without_class(function(*package)), file_name(trace_.text(trace_.frames[*package].file)));
  }
  origin.in_package = !std::ranges::all_of(walk.functions, is_timeit);
  if (call.kind == CallKind::clock_read) {
    const bool by_timeit = !walk.python.empty() && !origin.in_package && walk.has(trait::timeit_loop);
    origin.direct = !walk.has_own_code && (walk.functions.empty() || by_timeit);
  }
  walk.stand_in ? name_by_frames(call, walk, origin) : name_by_line(call, last_work, walk, origin);
  if (walk.has(trait::checks_overflow)) origin.request = Request::overflow_check;
  origin.direct &= !origin.frames.empty();
  origin.library_clock = call.kind == CallKind::clock_read && !origin.direct;
}

const source::Line& StackWalker::line_of(FrameId frame) const {
  const Frame& at = trace_.frames[frame];
  const auto grammar = at.language == Language::python ? source::Grammar::python : source::Grammar::cpp;
  return lines_.try_emplace({at.file, at.line}, grammar, source_.at(at.file, at.line)).first->second;
}

void StackWalker::name_native(const Call& call, const Walk& walk, Origin& origin) const {
  const bool is_stripped = walk.innermost_native && packages_.is_stripped(trace_.frames[walk.innermost_native].module);
  const std::string_view entry = trace_.text(call.name);
  origin.api = !walk.runtime_api.empty()             ? walk.runtime_api
               : walk.through_runtime || is_stripped ? runtime_name(call, entry)
                                                     : std::string(entry);
  if (origin.frames.empty()) return;

  const FrameId called = walk.libraries.empty() ? FrameId() : walk.libraries.back();
  // With a static C++ library, std::chrono's now() is a frame of the program's, but it is what the user called.
  origin.direct = !called || (call.kind == CallKind::clock_read && packages_.has(called, trait::clock));
  origin.jumped = walk.libraries.size() == 1 && is_lost(trace_.frames[called]);
  origin.deliberate |= origin.jumped;
  if (called && !function(called).empty()) origin.api = called_name(function(called));
  origin.starts_library = called && packages_.has(called, trait::starts_up);
  if (called && packages_.has(called, trait::thrust)) origin.request = Request::thrust;
  if (call.kind == CallKind::host_access) {
    origin.in_loop_condition = line_of(origin.frames.front()).is_loop;
    origin.spins = line_of(origin.frames.front()).is_empty_loop;
  }
}

void StackWalker::name_by_line(const Call& call, const Call* last_work, const Walk& walk, Origin& origin) const {
  PythonCall asked{.operators = walk.operators, .prints = walk.has(trait::prints)};
  if (!walk.python.empty() && origin.within.empty()) asked.line = &line_of(walk.python.front());
  const auto called = std::find_if_not(walk.functions.rbegin(), walk.functions.rend(),
                                       [&](FrameId frame) { return packages_.has(frame, trait::decorator); });
  const Traits of_called = called != walk.functions.rend() ? packages_.traits(*called) : 0;
  if (called != walk.functions.rend()) asked.function = without_class(function(*called));
  std::tie(origin.api, origin.request) = name_in_python(call, asked);
  if (is_proof(call) && (of_called & trait::polls) != 0) origin.request = Request::poll;
  origin.through_framework = !walk.python.empty();
  for (const FrameId frame : walk.libraries) {
    if (!packages_.has(frame, trait::starts_up)) continue;
    origin.api = function(frame);
    origin.starts_library = true;
  }

  if ((is_explicit_wait(call) || call.kind == CallKind::elapsed_time) && walk.operators.empty()) {
    if (walk.functions.empty()) {
      // A compiled function, such as CuPy's, has no frame. One that waits by itself has submitted work just before.
      const bool follows_own_work = last_work != nullptr && this->walk(*last_work).python == walk.python;
      origin.direct = asks_for(call, asked.callees()) || (!follows_own_work && may_call_an_alias(asked.callees()));
    } else {
      origin.direct = (of_called & trait::framework) != 0 &&
                      (of_called & (is_explicit_wait(call) ? trait::synchronizes : trait::reads_events)) != 0;
    }
  }
  if (is_explicit_wait(call) && walk.operators.empty()) {
    origin.deliberate |= origin.direct || call.kind != CallKind::wait_stream;
    const Traits outermost = walk.functions.empty() ? 0 : packages_.traits(walk.functions.back());
    if (origin.deliberate) origin.api = name_of_wait(call, framework_in(outermost));
  }
  if (origin.direct && !walk.python.empty()) origin.within.clear();
}

void StackWalker::name_by_frames(const Call& call, const Walk& walk, Origin& origin) const {
  const std::string_view builtin = walk.builtin ? function(walk.builtin) : "";
  origin.api = trace_.text(call.name);
  if (call.has(CallFlag::by_profiler)) {
    origin.within = "the profiler";
  } else if (walk.operation && call.kind != CallKind::clock_read) {
    origin.api = builtin.starts_with("Tensor.") ? builtin : function(walk.operation);
    if (fits_any("aten::* Tensor.*", origin.api)) origin.request = request_in_profile(walk.operators, builtin);
  } else if (is_explicit_wait(call) && walk.has_python) {
    const bool is_asked = !walk.builtin || packages_.has(walk.builtin, trait::synchronizes);
    origin.deliberate |= is_asked;
    origin.direct = is_asked && !walk.python.empty() && origin.within.empty();
    origin.api = is_asked ? name_of_profiled_wait(call) : builtin;
  } else if (call.kind != CallKind::clock_read) {
    origin.direct = is_launch(call) || !(walk.has_python || walk.innermost_native);
  }
  const bool is_users_own = (is_explicit_wait(call) && origin.direct) ||
                            (walk.functions.empty() && (call.kind == CallKind::clock_read || origin.api == builtin));
  if (is_users_own && !walk.python.empty()) origin.spelled = without_class(origin.api);
}

}  // namespace kerntime
