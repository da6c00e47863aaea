// The part of StackResolver that puts back the functions which an optimiser took off the stack.
//
// A function that ends in a call jumps instead. Its caller's instruction still names it, and its own code has the jump.
#include <algorithm>
#include <cctype>

#include "base/limits.hpp"
#include "base/names.hpp"
#include "runner/logs/stack_resolver.hpp"

namespace kerntime {
namespace {

constexpr int kMostJumps = 4;  // in a row

bool is_named_like_cuda(std::string_view function) {
  const std::size_t prefix = function.starts_with("cuda") ? 4 : 2;
  return function.starts_with("cu") && function.size() > prefix && !contains(function, "(") &&
         std::isupper(static_cast<unsigned char>(function[prefix])) != 0;
}

bool is_inside_runtime(std::string_view function) {
  return function.empty() || starts_with_any(function, {"libcudart_static", "__cudart"});
}

}  // namespace

void StackResolver::find_jumps(ModuleId module, const Callee& callee, const Arrives& arrives, std::vector<Jump>& path,
                               std::vector<std::vector<Jump>>& found) {
  std::uint64_t start = callee.start;
  for (const ModuleId other : ids(trace_.modules)) {
    ElfFile* file = start == 0 && trace_.modules[other].own ? file_of(other) : nullptr;
    if (file != nullptr && (start = file->start_of(callee.symbol)) != 0) module = other;
  }
  if (start == 0 || path.size() == kMostJumps) return;
  for (const Callee& next : file_of(module)->jumps_from(start)) {
    if (next.start == start) continue;  // a loop
    path.push_back({module, next.after});
    arrives(next.function) ? found.push_back(path) : find_jumps(module, next, arrives, path, found);
    path.pop_back();
  }
}

// Innermost first. `inner` is the function that the stack shows under `outer`, or else the driver's entry point.
std::vector<Frame> StackResolver::frames_between(std::string_view inner, const Frame& outer) {
  ElfFile* file = outer.module && trace_.modules[outer.module].own ? file_of(outer.module) : nullptr;
  if (file == nullptr) return {};
  const Arrives arrives = [&](std::string_view function) {
    if (is_inside_runtime(inner)) return is_named_like_cuda(function);
    return function == inner || (is_named_like_cuda(inner) && function.substr(0, function.find('_')) == inner);
  };
  const std::optional<Callee> callee = file->called_before(outer.offset);
  if (callee && arrives(callee->function)) return {};

  std::vector<Jump> path;
  std::vector<std::vector<Jump>> found;
  if (callee) find_jumps(outer.module, *callee, arrives, path, found);
  Frame unknown{.offset = outer.offset, .inlined = true, .tail_call = true};
  // The compiler may have copied one line's jump into several branches.
  const auto is_like_first = [&](const std::vector<Jump>& other) {
    return std::ranges::equal(other, found.front(), [&](Jump a, Jump b) {
      const std::vector<Symbolized> frames = file_of(a.module)->frames_at(a.after, true);
      return (a.module == b.module && a.after == b.after) ||
             (frames.front().line != 0 && frames == file_of(b.module)->frames_at(b.after, true));
    });
  };
  if (found.empty() || !std::ranges::all_of(found, is_like_first)) {
    // Programs call the driver through pointers, but the runtime by name.
    const bool was_left = callee
                              ? !is_named_like_cuda(callee->function) && (is_named_like_cuda(inner) || !found.empty())
                              : inner.starts_with("cuda") && is_named_like_cuda(inner);
    if (!was_left) return {};
    if (callee) unknown.function = intern_(callee->function);
    return {unknown};
  }
  std::vector<Frame> frames;
  for (const Jump& jump : std::vector(found.front().rbegin(), found.front().rend())) {
    for (const Symbolized& symbolized : file_of(jump.module)->frames_at(jump.after, true)) {
      Frame& frame = frames.emplace_back(unknown);
      frame.module = jump.module;
      frame.function = intern_(symbolized.function);
      frame.file = symbolized.line != 0 ? intern_(symbolized.file) : TextId();
      frame.line = symbolized.line;
    }
  }
  return frames;
}

StackId StackResolver::with_tail_calls(StackId stack, TextId entry_point) {
  const auto [entry, added] = mended_.try_emplace(std::uint64_t{stack.index()} << 32U | entry_point.index());
  if (!added) return entry->second;

  const std::vector<FrameId> seen = frames_of(stack);
  std::vector<FrameId> all;
  TextId inner = entry_point;
  for (auto first = seen.begin(); first != seen.end();) {
    const auto host = std::find_if(first, seen.end() - 1, [&](FrameId id) { return !trace_.frames[id].inlined; });
    const Frame outer = trace_.frames[*host];
    const std::string_view name = trace_.text(outer.function);
    if (outer.language == Language::native && !is_inside_runtime(name) && !is_named_like_cuda(name)) {
      const auto [between, is_new] = between_.try_emplace({inner, *host});
      for (const Frame& frame :
           is_new ? frames_between(std::string(trace_.text(inner)), outer) : std::vector<Frame>()) {
        between->second.push_back(trace_.frames.add(frame));
      }
      all.insert(all.end(), between->second.begin(), between->second.end());
    }
    all.insert(all.end(), first, host + 1);
    inner = outer.function;
    first = host + 1;
  }
  return entry->second = all.size() == seen.size() || all.size() > limits::kStackDepth ? stack : stack_of(all);
}

}  // namespace kerntime
