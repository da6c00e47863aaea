// Calls are alike if they have one stack and one kernel shape. Those of a loop's body are then made equally often, and
// a step runs from one of them to the next.
#include "analysis/account/steps.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <unordered_map>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kFewestSteps = 5;

struct Alike {
  std::size_t count = 0;
  CallId first, second;
};

// All the calls that were made equally often, and first made in one round.
struct Loop {
  std::size_t kinds = 0;
  bool has_kernels = false;
  CallId first;
  std::vector<Time> starts;
  std::size_t first_work = 0, work = 0;  // submissions before it, and in it
  Time covered{};                        // by its usual rounds, if it may be the main loop

  // Without the first round, which may hold anything.
  [[nodiscard]] Span span() const { return {starts[1], starts.back()}; }
  [[nodiscard]] bool holds_most_of(const Loop& other) const {
    return common_part(span(), other.span()).length() * 2 >= other.span().length();
  }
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
    for (Loop& loop : loops) {
      if (const Time covered = time_covered_by(loop); covered > Time(0) && !is_occasional(loop, loops))
        loop.covered = covered;
    }
    const Loop& most = *std::ranges::max_element(loops, {}, &Loop::covered);
    if (most.covered == Time(0)) return {};
    return steps_of(*std::ranges::find_if(
        loops, [&](const Loop& outer) { return outer.covered * 2 >= most.covered && outer.holds_most_of(most); }));
  }

 private:
  [[nodiscard]] bool counts(const Call& call) const { return is_work(trace_, call) || is_explicit_wait(call); }

  [[nodiscard]] std::uint64_t kind_of(const Call& call) const {
    const std::uint64_t what = trace_.shape_of(call).index() * 31U + static_cast<unsigned>(call.kind);
    return std::uint64_t{call.stack.index()} << 32U ^ (what * 31U + call.thread.index());
  }

  // What happens only now and then, such as logging, has few kinds of call beside the body's.
  static bool is_occasional(const Loop& loop, std::span<const Loop> loops) {
    return std::ranges::any_of(
        loops, [&](const Loop& body) { return body.kinds > loop.kinds * 7 && body.holds_most_of(loop); });
  }

  // Those with the fewest rounds come first.
  std::vector<Loop> loops_by_count() {
    std::unordered_map<std::uint64_t, Alike> kinds;
    std::set<ThreadId> launchers;
    for (const CallId id : ids(trace_.calls)) {
      if (!counts(trace_.calls[id])) continue;
      if (is_launch(trace_.calls[id])) launchers.insert(trace_.calls[id].thread);
      Alike& alike = kinds.try_emplace(kind_of(trace_.calls[id]), Alike{.first = id}).first->second;
      if (++alike.count == 2) alike.second = id;
    }
    std::vector<Alike> repeated;
    for (const auto& [kind, alike] : kinds) {
      // The threads of a pool take turns at the copies, so each would show a loop of longer rounds.
      const bool only_helps = !launchers.empty() && !launchers.contains(trace_.calls[alike.first].thread);
      if (alike.count >= kFewestSteps && !only_helps) repeated.push_back(alike);
    }
    std::ranges::sort(repeated, {}, [](const Alike& alike) { return std::pair(alike.count, alike.first); });
    std::vector<Loop> loops;
    Alike head;
    for (const Alike& alike : repeated) {
      if (alike.count != head.count || alike.first > head.second) loops.push_back({.first = (head = alike).first});
      ++loops.back().kinds;
      loops.back().has_kernels |= is_launch(trace_.calls[alike.first]);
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

  template <class Length>
  static Time usual_length(const Loop& loop, Length length_of) {
    std::vector<Time> lengths;
    for (std::size_t i = 1; i < loop.starts.size(); ++i)
      lengths.push_back(std::invoke(length_of, Span{loop.starts[i - 1], loop.starts[i]}));
    return median(lengths).value();
  }

  // Nothing, unless its usual rounds make up a good part of the loop, and the loop of the run. Start-up is left out, or
  // a library's search among kernels could pass for the main loop.
  [[nodiscard]] Time time_covered_by(const Loop& loop) const {
    const auto own_length = [&](Span span) { return span.length() - timeline_.start_up().within(span); };
    const Time covered = usual_length(loop, own_length) * std::ssize(loop.starts);
    const bool is_regular = covered * 3 >= own_length(loop.span());
    const bool is_main = covered * 2 >= own_length(whole_) || loop.work * 5 >= all_work_ * 3;
    return is_regular && is_main ? covered : Time(0);
  }

  [[nodiscard]] Steps steps_of(const Loop& loop) const {
    const Time usual = usual_length(loop, &Span::length);
    Steps steps{.thread = trace_.calls[loop.first].thread, .kinds = loop.kinds, .has_kernels = loop.has_kernels};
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
