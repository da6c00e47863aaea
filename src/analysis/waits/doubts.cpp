#include "analysis/waits/doubts.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// Each watched launch is waited for, and takes from one to 200 times as long.
constexpr std::size_t kMostWatched = 4096;
constexpr Time kMostWatchedTime = std::chrono::milliseconds(250);

// cuDNN and XLA clear their own memory, in streams that nothing else uses and nothing waits for.
Table<Stream, char> streams_with_real_work(const Facts& facts) {
  Table<Stream, char> has_any(facts.trace.streams.size());
  for (const CallId id : ids(facts.trace.calls)) {
    const Call& call = facts.trace.calls[id];
    if (is_work(facts.trace, call) && (call.kind != CallKind::memset || facts.sites.origin(id).direct))
      has_any[call.stream] = facts.trace.streams[call.stream].kind != StreamKind::unknown ? 1 : 0;
  }
  return has_any;
}

// Among the work that `counts`.
std::vector<CallId> unordered_launches(const Facts& facts, const std::function<bool(CallId)>& counts) {
  constexpr std::size_t kMostBusyStreams = 256;
  struct Busy {
    StreamId stream;
    CallId last;
    std::vector<CallId> launches;  // not yet in doubt
  };
  const Trace& trace = facts.trace;
  const Table<Stream, char> has_real_work = streams_with_real_work(facts);
  std::vector<Busy> busy;
  std::vector<CallId> found;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!is_work(trace, call) || has_real_work[call.stream] == 0 || !counts(id)) continue;
    std::erase_if(busy, [&](const Busy& each) { return facts.order.finished_before(each.last, id); });
    bool is_unordered = false;
    for (Busy& other : busy) {
      if (other.stream == call.stream || facts.order.before(other.last, id)) continue;
      is_unordered = true;
      for (; !other.launches.empty() && !facts.order.before(other.launches.back(), id); other.launches.pop_back())
        found.push_back(other.launches.back());
    }
    if (busy.size() == kMostBusyStreams) busy.erase(busy.begin());
    auto own = std::ranges::find(busy, call.stream, &Busy::stream);
    if (own == busy.end()) own = busy.insert(own, {call.stream});
    own->last = id;
    if (is_launch(call)) (is_unordered ? found : own->launches).push_back(id);
  }
  std::ranges::sort(found);
  return found;
}

// The launches of the waits that could go, if the kernels that get no memory of the host's also touch none.
std::vector<CallId> launches_of_unjudged_waits(const Facts& facts) {
  std::set<CallId> unjudged;
  for (const WaitLine& line : facts.waits) {
    for (const JudgedWait& run : line.runs) {
      if (run.purpose == Purpose::host_memory || run.purpose == Purpose::unwatched) unjudged.insert(run.wait);
    }
  }
  if (unjudged.empty()) return {};
  for (const JudgedWait& run : judge_waits(facts, facts.timeline, facts.timers, kWidestFrontier, Kernels::as_given)) {
    if (run.purpose != Purpose::redundant) unjudged.erase(run.wait);
  }
  std::vector<CallId> found;
  for (const CallId id : ids(facts.trace.calls)) {
    const Call& call = facts.trace.calls[id];
    if (is_launch(call) && is_work(facts.trace, call) && unjudged.contains(facts.order.waited_by(id)))
      found.push_back(id);
  }
  return found;
}

// Each kernel of each stack comes before the second run of any.
std::vector<CallId> new_ones_first(const Trace& trace, const std::vector<CallId>& launches) {
  std::map<std::pair<StackId, ShapeId>, std::size_t> runs;
  std::vector<std::pair<std::size_t, CallId>> ranked;
  ranked.reserve(launches.size());
  for (const CallId id : launches)
    ranked.emplace_back(runs[{trace.calls[id].stack, trace.shape_of(trace.calls[id])}]++, id);
  std::ranges::sort(ranked);
  std::vector<CallId> sorted(ranked.size());
  std::ranges::transform(ranked, sorted.begin(), &decltype(ranked)::value_type::second);
  return sorted;
}

}  // namespace

// JAX gives its users no streams to get wrong, and a package that uses some for itself orders them.
CallId first_unordered_in_a_framework(const Facts& facts) {
  if (facts.trace.streams.size() < 2 || !facts.sees(Sight::whole_order) || !facts.sees(Sight::addresses)) return {};
  const std::vector<CallId> launches = unordered_launches(facts, [&](CallId id) {
    const Origin& origin = facts.sites.origin(id);
    return facts.sites.is_placed(id) && origin.through_framework && origin.framework != Framework::jax &&
           !origin.in_package && !facts.trace.is_attributed(id);
  });
  const auto found =
      std::ranges::find_if(launches, [&](CallId id) { return !facts.trace.calls[id].has(CallFlag::watched); });
  return found != launches.end() ? *found : CallId();
}

Doubts launches_in_doubt(const Facts& facts) {
  if (!facts.sees(Sight::whole_order)) return {};
  Doubts doubts{unordered_launches(facts, [](CallId) { return true; })};
  std::set<CallId> chosen;
  Time time{};
  const auto length = [&](CallId id) { return facts.timeline.on_gpu(id).value_or(Span()).length(); };
  for (const CallId id : new_ones_first(facts.trace, doubts.unordered)) {
    if (chosen.size() == kMostWatched || time + length(id) > kMostWatchedTime) continue;
    chosen.insert(id);
    time += length(id);
  }
  // A line's verdict needs all its runs.
  const std::vector<CallId> for_waits = launches_of_unjudged_waits(facts);
  for (const CallId id : for_waits) time += length(id);
  if (chosen.size() + for_waits.size() <= kMostWatched && time <= kMostWatchedTime)
    chosen.insert(for_waits.begin(), for_waits.end());
  doubts.chosen.assign(chosen.begin(), chosen.end());
  return doubts;
}

}  // namespace kerntime
