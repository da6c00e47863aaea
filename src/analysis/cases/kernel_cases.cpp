#include "analysis/cases/kernel_cases.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "analysis/cases/range_times.hpp"
#include "analysis/order/timeline.hpp"
#include "analysis/range_names.hpp"
#include "base/names.hpp"
#include "measure/statistics.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

double length_of(Span span) { return static_cast<double>(span.length().count()); }

class Surveyor {
 public:
  Surveyor(const Trace& trace, std::uint32_t process) : trace_(trace), process_(process) {}

  void add_kernels(std::vector<KernelCase>& cases) {
    follow_launches();
    std::map<std::pair<CallId, ShapeId>, std::uint64_t> alike;  // kernels so far, in a launch of a graph
    for (const Activity& activity : trace_.activities) {
      if (activity.kind != ActivityKind::kernel || (activity.call && trace_.shape_of(trace_.calls[activity.call])))
        continue;
      Group& group = group_of(activity.shape, activity.call);
      ++group.found.launches;
      group.times.push_back(length_of({activity.start, activity.end}));
      const auto graph = graph_launches_.find(activity.call);
      if (graph == graph_launches_.end()) {
        group.found.obstacle = "its launch was not seen";
        continue;
      }
      group.candidates.push_back({activity.call, group.found.launches - 1, alike[{activity.call, activity.shape}]++,
                                  group.times.back(), length_of({trace_.calls[activity.call].enter, activity.start}),
                                  graph->second});
    }
    for (Group& group : groups_) {
      group.found.total = std::accumulate(group.times.begin(), group.times.end(), 0.0);
      group.found.in_place = measure::summarize(std::move(group.times));
      if (!group.candidates.empty()) choose_launch(group);
      const Launchers& launchers = launchers_[group.shape];
      if (launchers.threads.size() > 1 && launchers.groups > 1 && group.found.obstacle.empty()) {
        group.found.obstacle = "several threads launch it, so a rerun could not tell which launch is this one";
      }
      cases.push_back(std::move(group.found));
    }
  }

  void add_ranges(std::vector<KernelCase>& cases) const {
    for (const auto& [name, busy] : gpu_time_by_range(trace_)) {
      const auto total = static_cast<double>(busy.count());
      cases.push_back({.range = std::string(trace_.text(name)),
                       .launches = 1,
                       .total = total,
                       .in_place = measure::summarize({total}),
                       .target = {.process = process_},
                       .obstacle = "it is a whole range"});
    }
  }

 private:
  struct Candidate {
    CallId call;
    std::size_t number;        // in its group
    std::uint64_t occurrence;  // among all launches of its shape
    double length, ahead;
    std::optional<std::uint64_t> graph_launch;  // `occurrence` is then within that
  };
  struct Group {
    ShapeId shape;
    KernelCase found;
    std::vector<double> times;
    std::vector<Candidate> candidates;
  };
  struct Launchers {
    std::uint64_t launches = 0;
    std::size_t groups = 0;
    std::set<ThreadId> threads;
  };

  Group& group_of(ShapeId id, CallId call) {
    const TextId range = call ? range_names_.series_of(timeline_.range_of(call)) : TextId();
    const auto [entry, added] = index_.try_emplace({id, call ? sites_.site(call) : SiteId(), range}, groups_.size());
    if (!added) return groups_[entry->second];
    const Shape& shape = trace_.shapes[id];
    const measure::LaunchShape sizes{shape.grid, shape.block, shape.shared_bytes};
    return groups_.emplace_back(Group{id,
                                      {.signature = shape.kernel ? std::string(trace_.text(shape.kernel)) : "(unnamed)",
                                       .range = std::string(range_names_.shown(range)),
                                       .shape = sizes,
                                       .place = call ? sites_.place(call) : Place(),
                                       .target = {.process = process_, .shape = sizes}}});
  }

  void follow_launches() {
    Time busy_until{};
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (call.kind == CallKind::share && call.result == kSuccess) first_share_ = std::min(first_share_, id);
      if (call.kind == CallKind::launch_graph && !call.has(CallFlag::captured))
        graph_launches_.emplace(id, graph_launches_.size());
      if (!is_work(trace_, call)) continue;
      const std::optional<Span> gpu = timeline_.on_gpu(id);
      // With no GPU times, the wait that covers the work bounds it.
      const CallId wait = order_.waited_by(id);
      const Span bound = gpu.value_or(Span{call.enter, wait ? trace_.calls[wait].exit : trace_.calls.back().exit});
      if (const ShapeId shape = trace_.shape_of(call)) {
        Group& group = group_of(shape, id);
        Launchers& launchers = launchers_[shape];
        if (group.found.launches++ == 0) ++launchers.groups;
        launchers.threads.insert(call.thread);
        if (gpu || group.found.launches == 1) {
          group.candidates.push_back({id, group.found.launches - 1, launchers.launches, length_of(bound),
                                      length_of({call.enter, busy_until})});
        }
        ++launchers.launches;
        if (gpu) group.times.push_back(length_of(*gpu));
      }
      busy_until = std::max(busy_until, bound.end);
    }
  }

  void choose_launch(Group& group) const {
    KernelCase& found = group.found;
    const auto far_longer = [](double a, double b) { return a > 2 * b + 5000; };
    const double first = group.candidates.front().length;
    const double median = found.in_place.median;
    const double mean = found.total / std::max(found.in_place.samples, 1U);
    const Candidate& chosen =
        far_longer(median, first)
            ? *std::ranges::min_element(group.candidates, {},
                                        [&](const Candidate& each) { return std::abs(each.length - median); })
            : group.candidates.front();
    found.chosen = chosen.number;
    // A kernel's first launch of a child also starts the GPU's own runtime.
    const bool first_is_long = far_longer(first, mean) && trace_.notice(NoticeKind::launches_from_gpu) == nullptr;
    found.varies = mean > 0 && (chosen.number != 0 || far_longer(mean, first) || first_is_long);
    found.target.occurrence = chosen.occurrence;
    found.target.graph_launch = chosen.graph_launch;
    found.target.ahead = chosen.ahead;
    found.target.longest = std::ranges::max_element(group.candidates, {}, &Candidate::length)->length;
    found.target.stands_for_others = found.launches > 1;
    found.by_library = !chosen.graph_launch && sites_.is_placed(chosen.call) && !sites_.origin(chosen.call).direct &&
                       !sites_.origin(chosen.call).api.empty();
    if (first_share_ < chosen.call) found.obstacle = "the program shares memory or events with another process";
  }

  const Trace& trace_;
  std::uint32_t process_;
  Sites sites_{trace_};
  Order order_{trace_};
  Timeline timeline_{trace_, sites_, order_};
  RangeNames range_names_{trace_};
  CallId first_share_ = trace_.calls.end_id();
  std::vector<Group> groups_;
  std::map<std::tuple<ShapeId, SiteId, TextId>, std::size_t> index_;
  std::map<ShapeId, Launchers> launchers_;
  std::map<CallId, std::uint64_t> graph_launches_;  // numbered as a rerun does
};

double busy_time(const Trace& trace) {
  std::map<DeviceId, SpanUnion> devices;
  for (const Activity& activity : trace.activities) {
    if (activity.on_gpu()) devices[activity.device].add({activity.start, activity.end});
  }
  double time = 0;
  for (auto& [device, busy] : devices) time += static_cast<double>(busy.total().count());
  return time;
}

Time first_cuda_call(const Trace* trace) {
  const auto call = std::ranges::find_if(trace->calls, is_cuda_call);
  return call != trace->calls.end() ? call->enter : Time::max();
}

}  // namespace

std::string KernelCase::name() const { return is_range() ? range : short_name(signature); }

bool KernelCase::is_same_as(const KernelCase& other) const {
  const auto identity = [](const KernelCase& of) {
    return std::tie(of.target.process, of.shape, of.range, of.signature, of.place.name);
  };
  const auto line = [](const Place& of) { return of.has_line() ? of.stack.front().line : 0; };
  return identity(*this) == identity(other) && line(place) == line(other.place);
}

Survey survey(const Recording& recording) {
  std::vector<const Trace*> traces(recording.processes.size());
  std::ranges::transform(recording.processes, traces.begin(), [](const Trace& trace) { return &trace; });
  std::ranges::stable_sort(traces, {}, first_cuda_call);  // as a rerun numbers them

  Survey found;
  for (std::uint32_t process = 0; const Trace* trace : traces) {
    Surveyor surveyor(*trace, process++);
    surveyor.add_kernels(found.kernels);
    surveyor.add_ranges(found.ranges);
    found.busy += busy_time(*trace);
    found.has_unrecorded_work |= trace->notice(NoticeKind::launches_from_gpu) != nullptr;
    if (const Notice* absent = trace->notice(NoticeKind::gpu_records_absent)) {
      found.why_no_gpu_times = trace->text(absent->text);
    } else if (trace->notice(NoticeKind::gpu_records_yielded) != nullptr) {
      found.why_no_gpu_times = "the program uses CUPTI itself";
    }
  }
  for (const KernelCase& each : found.kernels) found.gpu_time += each.total;
  return found;
}

}  // namespace kerntime
