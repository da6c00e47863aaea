// Calls are alike if they have one stack and one kernel shape. Those of a loop's body are then made equally often, and
// a step runs from one of them to the next.
#include "analysis/account/steps.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kFewestSteps = 5, kMostLoopsTried = 12;

struct Alike {
  std::size_t count = 0;
  CallId first;
};

// All the calls that were made equally often.
struct Loop {
  std::size_t kinds = 0;
  bool has_kernels = false;
  CallId first;
  std::vector<Time> starts;
  std::size_t first_work = 0, work = 0;  // submissions before it, and in it
};

// With two buffers on two streams, long and short rounds take turns, and the median would be one or the other by
// chance.
void even_out_turns(std::vector<Time>& starts) {
  std::size_t pairs = 0;
  std::size_t first_longer = 0;
  std::size_t second_longer = 0;
  for (std::size_t i = 2; i < starts.size(); i += 2, ++pairs) {
    const Time first = starts[i - 1] - starts[i - 2];
    const Time second = starts[i] - starts[i - 1];
    first_longer += first * 4 > second * 5 ? 1 : 0;
    second_longer += second * 4 > first * 5 ? 1 : 0;
  }
  if (pairs < 3 || std::max(first_longer, second_longer) * 4 < pairs * 3) return;
  if (starts.size() % 2 == 0) starts.pop_back();
  for (std::size_t i = 2; i < starts.size(); i += 2) starts[i - 1] = starts[i - 2] + (starts[i] - starts[i - 2]) / 2;
}

class Finder {
 public:
  Finder(const Program& program, const Timeline& timeline) : trace_(program.trace), timeline_(timeline) {}

  Steps find() {
    std::vector<Loop> loops = loops_by_count();
    if (loops.empty()) return {};
    follow(loops);
    for (Loop& loop : loops) even_out_turns(loop.starts);
    std::vector<Time> covered(loops.size());
    std::ranges::transform(loops, covered.begin(), [&](const Loop& loop) { return time_covered_by(loop); });
    const Time most = std::ranges::max(covered);
    if (most == Time(0)) return {};
    const auto outermost = std::ranges::find_if(covered, [&](Time time) { return time * 2 >= most; });
    return steps_of(loops[static_cast<std::size_t>(outermost - covered.begin())]);
  }

 private:
  [[nodiscard]] bool counts(const Call& call) const { return is_work(trace_, call) || is_explicit_wait(call); }

  [[nodiscard]] std::uint64_t kind_of(const Call& call) const {
    const std::uint64_t what = trace_.shape_of(call).index() * 31U + static_cast<unsigned>(call.kind);
    return std::uint64_t{call.stack.index()} << 32U ^ (what * 31U + call.thread.index());
  }

  // What happens only now and then, such as logging, has few kinds of call beside the body's.
  std::vector<Loop> loops_by_count() {
    std::unordered_map<std::uint64_t, Alike> kinds;
    for (const CallId id : ids(trace_.calls)) {
      if (counts(trace_.calls[id])) ++kinds.try_emplace(kind_of(trace_.calls[id]), Alike{0, id}).first->second.count;
    }
    std::map<std::size_t, Loop> by_count;
    std::size_t most_kinds = 0;
    for (const auto& [kind, alike] : kinds) {
      if (alike.count < kFewestSteps) continue;
      Loop& loop = by_count[alike.count];
      most_kinds = std::max(most_kinds, ++loop.kinds);
      loop.has_kernels |= is_launch(trace_.calls[alike.first]);
      loop.first = std::min(loop.first, alike.first);
    }
    std::vector<Loop> loops;
    for (auto& [count, loop] : by_count) {
      if (loop.kinds * 7 >= most_kinds && loops.size() < kMostLoopsTried) loops.push_back(std::move(loop));
    }
    return loops;
  }

  // By the GPU's clock, since a host that never waits runs far ahead.
  void follow(std::vector<Loop>& loops) {
    std::unordered_map<std::uint64_t, Loop*> by_kind;
    for (Loop& loop : loops) by_kind[kind_of(trace_.calls[loop.first])] = &loop;
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (!counts(call)) continue;
      const std::optional<Span> gpu = timeline_.on_gpu(id);
      const Time time = gpu ? gpu->start : call.exit;
      whole_ = {std::min(whole_.start, time), std::max(whole_.end, gpu ? gpu->end : time)};
      ++all_work_;
      const auto found = by_kind.find(kind_of(call));
      if (found == by_kind.end()) continue;
      Loop& loop = *found->second;
      if (loop.starts.empty()) loop.first_work = all_work_;
      loop.work = all_work_ - loop.first_work;
      loop.starts.push_back(loop.starts.empty() ? time : std::max(time, loop.starts.back()));
    }
  }

  static Time usual_length(const Loop& loop) {
    std::vector<Time> lengths;
    for (std::size_t i = 1; i < loop.starts.size(); ++i) lengths.push_back(loop.starts[i] - loop.starts[i - 1]);
    return median(lengths).value();
  }

  // Nothing, unless its usual rounds make up a good part of the loop, and the loop of the run.
  [[nodiscard]] Time time_covered_by(const Loop& loop) const {
    const auto own_length = [&](Span span) { return span.length() - timeline_.start_up().within(span); };
    const Time covered = usual_length(loop) * std::ssize(loop.starts);
    const bool is_regular = covered * 3 >= own_length({loop.starts[1], loop.starts.back()});
    const bool is_main = covered * 2 >= own_length(whole_) || loop.work * 5 >= all_work_ * 3;
    return is_regular && is_main ? covered : Time(0);
  }

  [[nodiscard]] Steps steps_of(const Loop& loop) const {
    const Time usual = usual_length(loop);
    Steps steps{.thread = trace_.calls[loop.first].thread, .has_kernels = loop.has_kernels};
    for (std::size_t i = 1; i < loop.starts.size(); ++i) {
      const Span step{loop.starts[i - 1], loop.starts[i]};
      if (steps.steady.empty() && step.length() * 2 > usual * 3) {
        ++steps.set_apart;
      } else {
        steps.steady.push_back(step);
      }
    }
    return steps;
  }

  const Trace& trace_;
  const Timeline& timeline_;
  Span whole_{Time::max(), Time::min()};
  std::size_t all_work_ = 0;
};

}  // namespace

Steps find_steps(const Program& program, const Timeline& timeline) {
  return program.sees(Sight::all_gpu_work) && program.sees(Sight::work_of_calls) ? Finder(program, timeline).find()
                                                                                 : Steps();
}

}  // namespace kerntime
