// The origin of a call in another profiler's trace, where the user's code may show only as a range or an operator.
#include <fmt/format.h>

#include "base/names.hpp"
#include "resolve/origin.hpp"
#include "resolve/python_files.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

std::string python_name_of_wait(const Call& call) {
  if (call.kind == CallKind::wait_device) return "torch.cuda.synchronize";
  return call.kind == CallKind::wait_stream ? "Stream.synchronize" : "Event.synchronize";
}

// What lies between the entry point and the user's innermost Python function.
struct Beneath {
  std::string_view operation, builtin;
  const Frame* function = nullptr;  // the innermost that has a file
  const Frame* library = nullptr;   // the innermost that is not plumbing
  bool has_python = false, has_chain = false;
};

Beneath look_below(const Trace& trace, std::span<const FrameId> stack, std::vector<FrameId>& users) {
  Beneath below;
  for (const FrameId id : stack) {
    const Frame& frame = trace.frames[id];
    below.has_chain |= frame.language == Language::native;
    below.has_python |= frame.language == Language::python;
    if (frame.language == Language::python && is_users_python(trace.text(frame.file))) users.push_back(id);
    if (!users.empty()) continue;
    if (frame.language == Language::operation) below.operation = trace.text(frame.function);
    if (frame.language == Language::builtin && !below.has_python) below.builtin = trace.text(frame.function);
    if (frame.language != Language::python || !frame.file) continue;
    if (below.function == nullptr) below.function = &frame;
    if (below.library == nullptr && !is_plumbing(trace.text(frame.file))) below.library = &frame;
  }
  return below;
}

}  // namespace

Origin find_imported_origin(const Trace& trace, const Call& call, std::span<const FrameId> stack) {
  Origin origin{.api = std::string(trace.text(call.name))};
  const Beneath below = look_below(trace, stack.subspan(1, stack.size() - 2), origin.frames);
  const bool has_user = !origin.frames.empty();
  if (!has_user) origin.frames = {stack.back()};
  if (below.library != nullptr) {
    origin.within =
        fmt::format("{} ({})", trace.text(below.library->function), file_name(trace.text(below.library->file)));
  }

  if (call.kind == CallKind::clock_read) {
    const bool by_timeit = below.function != nullptr && is_timeit_template(trace.text(below.function->file));
    origin.direct = below.function == nullptr || (has_user && by_timeit);
  } else if (call.has(CallFlag::by_profiler)) {
    origin.deliberate = true;
    origin.within = "the profiler";
  } else if (!below.operation.empty()) {
    origin.api = below.builtin.starts_with("Tensor.") ? below.builtin : below.operation;
  } else if (is_explicit_wait(call) && below.has_python) {
    origin.deliberate = contains(below.builtin, "synchronize") || below.builtin.empty();
    origin.direct = origin.deliberate && has_user && below.library == nullptr;
    origin.api = origin.deliberate ? python_name_of_wait(call) : std::string(below.builtin);
  } else {
    origin.direct = is_launch(call) || !(below.has_python || below.has_chain);
  }
  const bool is_users_own = is_explicit_wait(call) && origin.direct;
  if (has_user && (is_users_own ||
                   (below.function == nullptr && (call.kind == CallKind::clock_read || origin.api == below.builtin)))) {
    origin.spelled = origin.api.substr(origin.api.rfind('.') + 1);
  }
  return origin;
}

}  // namespace kerntime
