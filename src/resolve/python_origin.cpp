// The origin of a call that has Python frames on its stack.
#include <fmt/format.h>

#include "base/names.hpp"
#include "resolve/frameworks.hpp"
#include "resolve/origin.hpp"
#include "resolve/python_files.hpp"
#include "resolve/semantics.hpp"
#include "source/python_names.hpp"
#include "source/source_text.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

struct Function {
  std::string_view file;  // from its package on
  std::string_view name;  // without its class
};

Function function_of(const Trace& trace, const Frame& frame) {
  const std::string_view name = trace.text(frame.function);
  return {within_packages(trace.text(frame.file)), name.substr(name.rfind('.') + 1)};
}

// Compiling, trying variants of a kernel, or starting CUDA: what a framework does once, and times and waits for itself.
bool is_preparing(const Function& function) {
  if (starts_with_any(function.file, {"torch/_dynamo/convert_frame", "torch/_inductor/compile_fx", "triton/compiler/",
                                      "jax/_src/compiler", "jax/_src/xla_bridge", "cupy/cuda/compiler"})) {
    return !contains(function.name, "run");  // compile_fx also wraps each run of a CUDA graph
  }
  return framework_at(function.file) != Framework::cuda &&
         (contains_any(function.name, {"autotune", "precompile"}) ||
          is_any_of(function.name, {"_bench", "_lazy_init", "compile", "run_eager", "record_function"}));
}

bool has_word(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(source::words_in(text.substr(0, text.find('#'))),
                             [&](const std::string& word) { return is_any_of(word, words); });
}

// What lies between the driver and the user's innermost line.
struct Below {
  std::vector<std::string_view> operators;  // innermost first, like the functions
  std::vector<Function> functions;
  std::string library_start;
  bool has_own_code = false;

  template <class Holds>
  [[nodiscard]] bool any(Holds holds) const {
    return std::ranges::any_of(functions, holds);
  }

  // What the user's line called, past any decorators.
  [[nodiscard]] const Function* called() const {
    const auto function = std::find_if_not(functions.rbegin(), functions.rend(), [](const Function& each) {
      return each.file.ends_with("contextlib.py") || contains_any(each.name, {"wrapper", "require_cuda", "decorate"});
    });
    return function != functions.rend() ? &*function : nullptr;
  }

  // Whether that is a framework's function with this in its name.
  [[nodiscard]] bool entered(std::string_view name) const {
    return called() != nullptr && contains(called()->name, name) && framework_at(called()->file) != Framework::cuda;
  }
};

void judge_wait(const Call& call, const Below& below, std::string_view line, Origin& origin) {
  if (!below.operators.empty()) return;
  // CuPy's functions are compiled, and have no frames.
  origin.direct = below.functions.empty() ? has_word(line, {"sync", "synchronize"}) : below.entered("synchronize");
  origin.deliberate |= origin.direct || call.kind != CallKind::wait_stream;
  if (!origin.deliberate) return;
  const std::string_view whole =
      spelling_in(framework_at(below.functions.empty() ? "" : below.functions.back().file)).wait_for_all;
  origin.api = call.kind == CallKind::wait_stream  ? "stream.synchronize()"
               : call.kind == CallKind::wait_event ? "event.synchronize()"
               : whole.ends_with(".synchronize()") ? whole
                                                   : "synchronize()";
}

std::string name_of(const Call& call, const Below& below, std::string_view line) {
  if (!below.library_start.empty()) return below.library_start;
  if (call.kind == CallKind::clock_read) return name_of_clock(line);
  if (call.kind == CallKind::elapsed_time) return "elapsed_time()";
  if (call.kind == CallKind::record_event && below.operators.empty()) return "event.record()";
  if (below.any([](const Function& each) { return is_any_of(each.name, {"__repr__", "__str__", "__format__"}); })) {
    return "print(tensor)";
  }
  if (!below.operators.empty()) return name_of_operator(below.operators, line);
  if (is_launch(call)) return {};  // its kernel has a name
  if (std::string name = name_of_transfer(line); !name.empty() && !is_proof(call)) return name;
  return below.called() != nullptr ? fmt::format("{}()", below.called()->name) : "call";
}

bool is_timeit(const Function& function) {
  return function.file.ends_with("/timeit.py") || is_timeit_template(function.file);
}

}  // namespace

Origin find_python_origin(const Trace& trace, const Call& call, std::span<const FrameId> stack,
                          const SourceLines& source) {
  Origin origin;
  Below below;
  for (const FrameId id : stack) {
    const Frame& frame = trace.frames[id];
    if (frame.language == Language::native) {
      const std::string_view function = trace.text(frame.function);
      if (!torch_operator(function).empty()) below.operators.push_back(torch_operator(function));
      if (starts_a_library(function)) below.library_start = function;
      below.has_own_code |= frame.module && trace.modules[frame.module].own;
    } else if (is_users_python(trace.text(frame.file))) {
      origin.frames.push_back(id);
    } else {
      const Function function = function_of(trace, frame);
      origin.preparing |= is_preparing(function);
      if (!origin.frames.empty()) continue;
      below.functions.push_back(function);
      if (origin.within.empty() && !is_plumbing(function.file) && !is_timeit(function)) {
        origin.within = fmt::format("{} ({})", function.name, file_name(function.file));
      }
    }
  }

  const Frame* place = origin.frames.empty() ? nullptr : &trace.frames[origin.frames.front()];
  const std::string_view line = place != nullptr ? source.at(place->file, place->line) : "";
  origin.api = name_of(call, below, origin.within.empty() ? line : "");
  origin.in_package = !std::ranges::all_of(below.functions, is_timeit);
  origin.deliberate = origin.preparing || below.any([](const Function& each) {
    return has_word(each.name, {"sync", "synchronize", "wait", "barrier", "ready"});
  });
  if (is_explicit_wait(call)) judge_wait(call, below, line, origin);
  if (call.kind == CallKind::clock_read)
    origin.direct = !below.has_own_code && std::ranges::all_of(below.functions, is_timeit);
  if (call.kind == CallKind::elapsed_time && below.operators.empty()) {
    origin.direct = below.functions.empty() ? has_word(line, {"elapsed"}) : below.entered("elapsed_time");
  }
  origin.direct &= place != nullptr;
  if (origin.direct) origin.within.clear();
  return origin;
}

}  // namespace kerntime
