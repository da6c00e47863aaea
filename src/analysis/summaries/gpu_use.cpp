// Attributes each stretch in which a GPU was idle to a cause, by what held up the thread that submitted its next work.
#include <algorithm>

#include "analysis/summaries/summaries.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

class IdleCauses {
 public:
  explicit IdleCauses(const Facts& facts) : facts_(facts), trace_(facts.trace), previous_(trace_.calls.size()) {
    for (const CallId id : ids(trace_.calls)) {
      if (const CallId next = facts.timeline.next(id)) previous_[next] = id;
    }
  }

  void add(Span gap, CallId next_work, GpuUse& use) const {
    Time left = gap.length();
    const auto attribute = [&](Time& cause, Time time) {
      cause += std::min(time, left);
      left -= std::min(time, left);
    };
    // Queued work starts a moment after the work before it. If it takes longer, its stream is waiting for another.
    if (!next_work || trace_.calls[next_work].exit <= gap.start) {
      attribute(use.launching, kClockTolerance);
      return attribute(next_work ? use.waiting : use.other, left);
    }
    attribute(use.other, facts_.timeline.probe_cost().within(gap));
    attribute(use.host_work, facts_.timeline.start_up().within(gap));

    // Without a wait, the host could have run ahead by as long as it was held.
    Time launching = Span{std::max(gap.start, begun(next_work)), gap.end}.length();
    Time held{};
    for (CallId id = previous_[next_work]; id && trace_.calls[id].exit + kClockTolerance > gap.start;
         id = previous_[id]) {
      const Call& call = trace_.calls[id];
      if (is_wait(trace_, call) || has_blocked(call, gap)) {
        held += span_of(call).length();
      } else if (is_submission(trace_, call)) {
        launching += common_part(gap, {begun(id), call.exit}).length();
      }
    }
    attribute(use.waiting, held);
    attribute(use.launching, launching);
    attribute(use.host_work, left);
  }

 private:
  [[nodiscard]] Time begun(CallId id) const { return trace_.calls[id].enter - trace_.prepared(id); }

  [[nodiscard]] bool has_blocked(const Call& call, Span gap) const {
    return blocking_of(trace_, call) == Blocking::maybe && call.enter + kClockTolerance < gap.start;
  }

  const Facts& facts_;
  const Trace& trace_;
  Table<Call, CallId> previous_;  // on its thread
};

}  // namespace

std::optional<GpuUse> summarize_gpu_use(const Facts& facts) {
  const Trace& trace = facts.trace;
  if (facts.timeline.gpu_busy().total() == Time(0) || !facts.sees(Sight::all_gpu_work)) {
    return std::nullopt;
  }
  if (!facts.sees(Sight::work_of_calls)) return std::nullopt;
  const IdleCauses causes(facts);
  std::vector<std::optional<Time>> ends(trace.devices.size() + 1);  // the last is for work on no known GPU
  GpuUse use;
  for (const Activity& work : trace.activities) {
    if (!work.on_gpu()) continue;
    std::optional<Time>& end = ends[std::min<std::size_t>(work.device.index(), trace.devices.size())];
    if (end && *end < work.start) causes.add({*end, work.start}, work.call, use);
    use.busy += Span{std::max(work.start, end.value_or(work.start)), work.end}.length();
    end = std::max(work.end, end.value_or(work.end));
  }
  return use;
}

}  // namespace kerntime
