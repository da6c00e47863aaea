#include "analysis/changes/compared_run.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/analyse.hpp"
#include "analysis/facts.hpp"
#include "base/names.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

LoopWork work_in_loop(const Facts& facts) {
  if (facts.steps.steady.empty()) return {};
  const Trace& trace = facts.trace;
  const Span loop = facts.steps.span();
  LoopWork work;
  std::map<ShapeId, Time> by_shape;
  for (const Activity& each : trace.activities) {
    if (!each.on_gpu() || each.start < loop.start || each.start >= loop.end) continue;
    ++work.pieces;
    if (each.kind == ActivityKind::kernel && each.shape) by_shape[each.shape] += each.end - each.start;
    if (each.kind == ActivityKind::copy) work.copying += each.end - each.start;
  }
  for (const auto& [shape, time] : by_shape) work.by_kernel[bare_name(trace.text(trace.shapes[shape].kernel))] += time;
  for (CallId id = facts.timeline.first_of(facts.steps.thread); id; id = facts.timeline.next(id)) {
    const Call& call = trace.calls[id];
    const Span inside = common_part(span_of(call), loop);
    if (inside.length() > Time(0) && is_wait(trace, call)) work.blocked += facts.timeline.gpu_busy().within(inside);
  }
  return work;
}

}  // namespace

ComparedRun analyse_for_comparison(std::string name, std::span<const Recording> recordings,
                                   std::span<const Member> members) {
  std::vector<LoopWork> loops;
  const auto visit = [&](const Facts& facts) { loops.push_back(work_in_loop(facts)); };
  ComparedRun run{std::move(name), analyse(recordings, {}, visit, members)};
  if (run.results.steps) run.loop = std::move(loops.at(run.results.steps->process));
  return run;
}

}  // namespace kerntime
