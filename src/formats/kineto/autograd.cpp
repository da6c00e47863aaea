#include "formats/kineto/autograd.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace kerntime::kineto {
namespace {

// Before 2022 there was no evaluate_function round each node.
bool is_backward(std::string_view operation) {
  return starts_with_any(operation, {"autograd::engine::evaluate_function", "torch::autograd::AccumulateGrad"});
}

}  // namespace

void fold_autograd_thread(Profile& profile) {
  const Trace& trace = profile.trace;
  Table<Frame, char> backward;
  for (const Frame& frame : trace.frames) backward.add(is_backward(trace.text(frame.function)) ? 1 : 0);

  Table<Thread, std::size_t> operations(trace.threads.size());
  ThreadId worker;
  std::vector<std::pair<Time, Time>> nodes;
  for (const Profile::Scope& scope : profile.operations) {
    ++operations[scope.thread];
    if (backward[scope.frame] == 0) continue;
    if (worker && worker != scope.thread) return;  // one for each of several GPUs
    worker = scope.thread;
    nodes.emplace_back(scope.start, scope.end);
  }
  const auto on_worker = [&](const Profile::Scope& range) {
    return range.thread == worker && trace.text(trace.frames[range.frame].function) == kProfilerStep;
  };
  if (!worker || std::ranges::any_of(profile.ranges, on_worker)) return;
  operations[worker] = 0;
  const ThreadId caller(static_cast<std::size_t>(std::ranges::max_element(operations) - operations.begin()));
  if (operations[caller] == 0) return;

  if (!std::ranges::is_sorted(nodes)) std::ranges::sort(nodes);
  for (const Profile::Scope& scope : profile.operations) {
    if (scope.thread != caller) continue;
    const auto after = std::ranges::lower_bound(nodes, std::pair(scope.start, Time::min()));
    if (after != nodes.begin() && scope.start < std::prev(after)->second) return;
  }
  const auto fold = [&](auto& rows) {
    for (auto& row : rows) row.thread = row.thread == worker ? caller : row.thread;
  };
  fold(profile.calls), fold(profile.functions), fold(profile.operations), fold(profile.ranges), fold(profile.numbered);
}

}  // namespace kerntime::kineto
