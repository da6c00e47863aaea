#include "analysis/cases/range_times.hpp"

#include <algorithm>

#include "analysis/spans.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// The GPU's work by thread, and then in order of submission, so that what a range holds is one slice of it.
class WorkByThread {
 public:
  explicit WorkByThread(const Trace& trace) {
    std::vector<std::pair<Key, Span>> work;
    for (const Activity& activity : trace.activities) {
      if (activity.on_gpu() && activity.call && is_work(trace, trace.calls[activity.call]))
        work.push_back({{trace.calls[activity.call].thread, activity.call}, {activity.start, activity.end}});
    }
    std::ranges::stable_sort(work, {}, &std::pair<Key, Span>::first);
    for (const auto& [key, span] : work) keys_.push_back(key), spans_.push_back(span);
  }

  // With no `closed`, all from `opened` on.
  [[nodiscard]] Slice between(ThreadId thread, CallId opened, CallId closed) const {
    const auto position = [&](CallId call) {
      return static_cast<std::size_t>(std::ranges::lower_bound(keys_, Key(thread, call)) - keys_.begin());
    };
    return {position(opened), position(closed)};
  }

  [[nodiscard]] std::span<const Span> spans() const { return spans_; }

 private:
  using Key = std::pair<ThreadId, CallId>;
  std::vector<Key> keys_;
  std::vector<Span> spans_;
};

// Those of a name are in order, and none touches the next.
std::map<TextId, std::vector<Slice>> slices_by_name(const Trace& trace, const WorkByThread& work) {
  Table<Range, CallId> closed(trace.ranges.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind == CallKind::close_range) closed[call.about<Range>()] = std::min(closed[call.about<Range>()], id);
  }
  std::vector<std::pair<TextId, Slice>> all;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind != CallKind::open_range || !trace.ranges[call.about<Range>()].name) continue;
    const Slice slice = work.between(call.thread, id, closed[call.about<Range>()]);
    if (slice.first < slice.last) all.emplace_back(trace.ranges[call.about<Range>()].name, slice);
  }
  std::ranges::sort(all, {}, [](const auto& each) { return each.second.first; });
  std::map<TextId, std::vector<Slice>> by_name;
  for (const auto& [name, slice] : all) {
    std::vector<Slice>& slices = by_name[name];
    if (slices.empty() || slices.back().last < slice.first) slices.push_back(slice);
    slices.back().last = std::max(slices.back().last, slice.last);
  }
  return by_name;
}

}  // namespace

std::map<TextId, Time> gpu_time_by_range(const Trace& trace) {
  if (trace.ranges.empty()) return {};
  const WorkByThread work(trace);
  // Adding a slice up is the quicker way, unless many long ones overlap, as ranges that are never closed do.
  constexpr std::size_t kUsualNesting = 8;
  std::size_t allowance = kUsualNesting * work.spans().size();
  std::map<TextId, Time> times;
  std::vector<TextId> long_names;
  std::vector<Slice> long_slices;
  for (const auto& [name, slices] : slices_by_name(trace, work)) {
    if (slices.size() == 1 && slices.front().last - slices.front().first > allowance) {
      long_names.push_back(name);
      long_slices.push_back(slices.front());
      continue;
    }
    SpanUnion busy;
    for (const Slice slice : slices) {
      for (const Span span : work.spans().subspan(slice.first, slice.last - slice.first)) busy.add(span);
      allowance -= std::min(allowance, slice.last - slice.first);
    }
    times[name] = busy.total();
  }
  const std::vector<Time> covered = time_covered(work.spans(), long_slices);
  for (std::size_t at = 0; at < covered.size(); ++at) times[long_names[at]] = covered[at];
  return times;
}

}  // namespace kerntime
