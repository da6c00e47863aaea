#include "report/lanes.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "analysis/facts.hpp"
#include "analysis/rules/evidence.hpp"
#include "base/cuda_errors.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "report/sentences/places.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::array kThreadLanes = {"ranges", "timers", "missed by", "calls", "samples"};

std::string process_in_words(const Trace& trace) {
  const std::string_view program = file_name(trace.executable);
  std::string words = trace.rank ? fmt::format("rank {}", *trace.rank) : "";
  if (!program.empty()) words += fmt::format("{}{}", words.empty() ? "" : ", ", program);
  if (words.empty()) words = "process";
  if (trace.pid != 0) words += fmt::format(" (pid {}{}{})", trace.pid, trace.host.empty() ? "" : " on ", trace.host);
  return words;
}

const char* direction_of(const Transfer& transfer) {
  const auto may_be_anywhere = [](Memory memory) { return memory == Memory::unknown || memory == Memory::managed; };
  if (may_be_anywhere(transfer.from.memory) || may_be_anywhere(transfer.to.memory)) return "copy";
  const bool from_gpu = transfer.from.memory == Memory::device;
  if (transfer.to.memory == Memory::device) return from_gpu ? "copy on the GPU" : "upload";
  return from_gpu ? "download" : "copy";
}

// A driver's handle is an address, which tells the reader nothing. A profiler's is the number that it shows too.
std::string stream_in_words(const Stream& stream, std::size_t number) {
  constexpr std::uint64_t kLeastAddress = 1U << 20U;
  if (stream.kind == StreamKind::legacy) return "default stream";
  if (stream.kind == StreamKind::per_thread) return fmt::format("per-thread stream {}", number);
  return fmt::format("stream {}", stream.handle != 0 && stream.handle < kLeastAddress ? stream.handle : number);
}

class Layout {
 public:
  explicit Layout(const Facts& facts)
      : facts_(facts), trace_(facts.trace), sites_(facts.sites), last_record_(trace_.calls.size()) {}

  Lanes finish() {
    out_.process = process_in_words(trace_);
    out_.of_call.resize(trace_.calls.size());
    out_.bars.reserve(trace_.calls.size() + trace_.activities.size() + 2 * facts_.timers.size());
    add_lanes();
    add_calls();
    add_activities();
    add_samples();
    link_waits();
    add_timers();
    if (!out_.bars.empty()) out_.origin = std::ranges::min(out_.bars, {}, &Bar::start).start;
    for (Bar& bar : out_.bars) bar.start -= out_.origin, bar.end -= out_.origin;
    return std::move(out_);
  }

 private:
  // Whatever a label's words depend on, so that they are put together once and not for each of a million bars.
  using Key = std::tuple<BarKind, std::uint32_t, std::uint32_t, std::uint32_t, std::uint64_t>;

  template <class Make>
  LabelId label(const Key& key, Make make) {
    LabelId& id = labels_[key];
    if (!id) out_.labels[id = out_.labels.add(make())].kind = std::get<BarKind>(key);
    return id;
  }

  TextId text(std::string_view words) {
    if (words.empty()) return {};
    TextId& id = texts_[std::string(words)];
    return id ? id : id = out_.texts.add({std::string(words)});
  }

  TextId place_of(CallId call) {
    return call && sites_.is_placed(call) ? text(short_place(sites_.place(call), 0)) : TextId();
  }

  [[nodiscard]] LaneId lane_of(ThreadId thread, LaneKind kind) const {
    return LaneId(first_lanes_[thread].index() + static_cast<std::size_t>(kind));
  }

  [[nodiscard]] std::pair<DeviceId, StreamId> queue_of(ActivityId id) const {
    const StreamId stream = trace_.stream_of(id);
    const DeviceId device = trace_.activities[id].device;
    return {device || !stream ? device : trace_.contexts[trace_.streams[stream].context].device, stream};
  }

  void add_lanes(ThreadId thread) {
    if (first_lanes_[thread]) return;
    first_lanes_[thread] = out_.lanes.end_id();
    const std::string owner = fmt::format("Thread {}", trace_.threads[thread].tid);
    for (std::size_t kind = 0; kind < kThreadLanes.size(); ++kind)
      out_.lanes.add({static_cast<LaneKind>(kind), owner, kThreadLanes.at(kind)});
  }

  // Threads that submit nothing, such as watchdogs, go below the streams, where they lengthen no arrow.
  void add_lanes() {
    first_lanes_.resize(trace_.threads.size());
    for (const Call& call : trace_.calls) {
      if (is_work(trace_, call)) add_lanes(call.thread);
    }
    for (const ActivityId id : ids(trace_.activities)) {
      if (trace_.activities[id].on_gpu()) queues_.try_emplace(queue_of(id));
    }
    std::size_t number = 0;
    for (auto& [queue, lane] : queues_) {
      const auto [device, stream] = queue;
      if (stream && trace_.streams[stream].kind != StreamKind::legacy) ++number;
      lane = out_.lanes.add({LaneKind::stream, device ? fmt::format("GPU {}", trace_.devices[device].ordinal) : "GPU",
                             stream ? stream_in_words(trace_.streams[stream], number) : "unknown stream"});
    }
    for (const ThreadId thread : ids(trace_.threads)) add_lanes(thread);
    overhead_ = out_.lanes.add({LaneKind::overhead, "Process", "overhead"});
  }

  [[nodiscard]] BarKind kind_of(const Call& call) const {
    // At every exit, the runtime unloads its code after the driver has shut down.
    const bool failed = call.result != kSuccess && call.result != kNotReady && call.kind != CallKind::unload_code;
    if (failed) return BarKind::failed_call;
    if (is_explicit_wait(call) || is_wait(trace_, call)) return BarKind::wait;
    const bool submits = is_launch(call) || call.kind == CallKind::copy || call.kind == CallKind::memset;
    return submits && !call.has(CallFlag::captured) ? BarKind::submission : BarKind::call;
  }

  LabelId call_label(CallId id, BarKind kind) {
    const Call& call = trace_.calls[id];
    const TextId kernel = trace_.shape_of(call) ? trace_.shapes[trace_.shape_of(call)].kernel : TextId();
    return label({kind, sites_.site(id).index(), call.name.index(), kernel.index(), call.result}, [&] {
      const Origin& origin = sites_.origin(id);
      std::string name(origin.direct && !origin.api.empty() ? origin.api : trace_.text(call.name));
      std::string detail = origin.direct || origin.api.empty() || origin.api == name ? "" : "inside " + origin.api;
      if (kernel) name = "launch " + short_name(trace_.text(kernel));
      if (name.empty()) name = call.kind == CallKind::host_function_start ? "host function" : "call";
      if (kind == BarKind::failed_call) detail = describe_cuda_error(call.result);
      return Label{.name = text(name), .detail = text(detail), .place = place_of(id)};
    });
  }

  BarId add_range(CallId id, Time end) {
    const Call& call = trace_.calls[id];
    const TextId name = trace_.ranges[call.about<Range>()].name;
    const LabelId named = label({BarKind::range, name.index(), 0, 0, 0},
                                [&] { return Label{.name = text(name ? trace_.text(name) : "range")}; });
    return out_.bars.add({call.enter, end, lane_of(call.thread, LaneKind::ranges), named});
  }

  void add_calls() {
    Time last = Time::min();  // where a range that is never closed ends
    for (const Call& call : trace_.calls) last = std::max(last, call.exit);
    Table<Range, BarId> ranges(trace_.ranges.size());
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (call.kind == CallKind::open_range) {
        out_.of_call[id] = ranges[call.about<Range>()] = add_range(id, last);
      } else if (call.kind == CallKind::close_range) {
        const BarId opened = out_.of_call[id] = std::exchange(ranges[call.about<Range>()], {});
        if (opened) out_.bars[opened].end = call.enter;
      } else if (!call.has(CallFlag::in_graph) && !call.has(CallFlag::unwatched)) {  // the program made neither
        out_.of_call[id] = out_.bars.add(
            {call.enter, call.exit, lane_of(call.thread, LaneKind::calls), call_label(id, kind_of(call))});
      }
    }
  }

  LabelId work_label(const Activity& work) {
    const std::uint32_t site = (work.call ? sites_.site(work.call) : SiteId()).index();
    if (work.kind == ActivityKind::kernel) {
      return label({BarKind::kernel, site, work.shape.index(), 0, 0}, [&] {
        const Shape& shape = trace_.shapes[work.shape];
        const std::string_view name = trace_.text(shape.kernel);
        return Label{BarKind::kernel,     text(name.empty() ? "(unnamed)" : short_name(name)),
                     text(name),          {},
                     place_of(work.call), shape.grid,
                     shape.block};
      });
    }
    if (work.kind == ActivityKind::whole_graph) {
      return label({BarKind::kernel, site, ShapeId().index(), 0, 0},
                   [&] { return Label{.name = text("graph"), .place = place_of(work.call)}; });
    }
    const bool copies = work.kind == ActivityKind::copy;
    const bool known = work.call && trace_.calls[work.call].kind == (copies ? CallKind::copy : CallKind::memset);
    const Transfer moved = known ? trace_.transfers[trace_.calls[work.call].about<Transfer>()] : Transfer();
    const Key key{copies ? BarKind::copy : BarKind::memset, site, static_cast<std::uint32_t>(moved.to.memory),
                  static_cast<std::uint32_t>(moved.from.memory), moved.bytes};
    return label(key, [&] {
      return Label{.name = text(copies ? direction_of(moved) : "memset"),
                   .detail = moved.bytes != 0 ? text(counted(moved.bytes, "byte")) : TextId(),
                   .place = place_of(work.call)};
    });
  }

  void add_activities() {
    for (const ActivityId id : ids(trace_.activities)) {
      const Activity& work = trace_.activities[id];
      if (work.is_return_path()) continue;
      if (!work.on_gpu()) {
        const bool loads = work.kind == ActivityKind::loading;
        const auto make = [&] { return Label{.name = text(loads ? "loading code" : "recording")}; };
        out_.bars.add({work.start, work.end, overhead_, label({BarKind::overhead, loads, 0, 0, 0}, make)});
        continue;
      }
      const BarId bar = out_.bars.add({work.start, work.end, queues_.at(queue_of(id)), work_label(work),
                                       work.call ? out_.of_call[work.call] : BarId()});
      if (!work.call) continue;
      if (BarId& last = last_record_[work.call]; !last || out_.bars[last].end <= work.end) last = bar;
    }
  }

  // A sample stands for the time before it, back to its thread's last call. Equal ones in a row are one bar.
  void add_samples() {
    Table<Thread, Time> covered(trace_.threads.size(), Time::min());
    Table<Thread, BarId> last(trace_.threads.size());
    auto call = trace_.calls.begin();
    for (const HostSample& sample : trace_.samples) {
      for (; call != trace_.calls.end() && call->enter <= sample.time; ++call)
        covered[call->thread] = call->exit, last[call->thread] = {};
      const HostPlaceId id = facts_.host_places.of(sample);
      const Time start = std::max(std::exchange(covered[sample.thread], sample.time), sample.time - sample.stands_for);
      const BarId before = std::exchange(last[sample.thread], {});
      if (!id || start >= sample.time) continue;
      const LabelId named = label({BarKind::sample, id.index(), 0, 0, 0}, [&] {
        const HostPlace& at = facts_.host_places[id];
        return Label{.name = text(at.place.stack.front().function),
                     .detail = at.package.file.empty() ? TextId() : text("inside " + function_in_file(at.package)),
                     .place = text(short_place(at.place, 0))};
      });
      const bool goes_on =
          before && out_.bars[before].label == named && sample.time - out_.bars[before].end < 2 * sample.stands_for;
      last[sample.thread] =
          goes_on ? before : out_.bars.add({start, start, lane_of(sample.thread, LaneKind::samples), named});
      out_.bars[last[sample.thread]].end = sample.time;
    }
  }

  [[nodiscard]] BarId bar_of_work(CallId work) const {
    return last_record_[work] ? last_record_[work] : out_.of_call[work];
  }

  void link_wait(CallId wait, CallId work) {
    if (work && out_.of_call[wait] && bar_of_work(work) != out_.of_call[wait])
      out_.bars[out_.of_call[wait]].link = bar_of_work(work);
  }

  void link_waits() {
    for (const CallId id : ids(trace_.calls)) link_wait(id, facts_.timeline.last_covered_by(id));
    for (const StallLine& line : facts_.stalls) {
      for (const Stall& stall : line.stalls) {
        if (!out_.of_call[stall.call]) continue;
        out_.bars[out_.of_call[stall.call]].label = call_label(stall.call, BarKind::wait);
        link_wait(stall.call, stall.work);
      }
    }
  }

  // An event leaves no GPU record. It is reached once it has been submitted and the work ahead of it has ended.
  [[nodiscard]] std::unordered_map<CallId, Time> times_of_events() const {
    std::unordered_map<CallId, Time> reached;
    Table<Stream, Time> done(trace_.streams.size(), Time::min());
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (!call.stream) continue;
      if (last_record_[id]) done[call.stream] = std::max(done[call.stream], out_.bars[last_record_[id]].end);
      if (call.kind == CallKind::record_event) reached[id] = std::max(done[call.stream], call.exit);
    }
    return reached;
  }

  [[nodiscard]] std::vector<std::pair<Span, const Timer*>> timers_in_order() const {
    std::vector<std::pair<Span, const Timer*>> timers;
    const std::unordered_map<CallId, Time> reached = times_of_events();
    const auto time_of = [&](CallId call) {
      return reached.contains(call) ? reached.at(call) : trace_.calls[call].enter;
    };
    for (const Timer& timer : facts_.timers) {
      if (!timer.stop) continue;
      const Time start = time_of(timer.start);
      const Time end =
          timer.by_events() && timer.reading ? start + std::chrono::abs(*timer.reading) : time_of(timer.stop);
      timers.push_back({{start, std::max(start, end)}, &timer});
    }
    std::ranges::stable_sort(timers, {}, [](const auto& each) { return std::pair(each.first.start, -each.first.end); });
    return timers;
  }

  LabelId timer_label(const Timer& timer, bool wrong) {
    const Key key{wrong ? BarKind::wrong_timer : BarKind::timer, sites_.path(timer.start).index(),
                  sites_.path(timer.stop).index(), 0, 0};
    return label(key, [&] {
      const auto end = [&](CallId call) {
        const std::size_t frame = timer.key_frame(sites_, call);
        return short_place(sites_.place(call, frame), frame);
      };
      return Label{.name = text(timer.by_events() ? "event timer" : "clock timer"),
                   .place = text(fmt::format("from {} to {}", end(timer.start), end(timer.stop)))};
    });
  }

  void add_missed(const Timer& timer, BarId of) {
    const BarId work = bar_of_work(timer.missed.work);
    if (!work) return;
    const LabelId missed = out_.bars[work].label;
    const LabelId named = label({BarKind::missed, missed.index(), 0, 0, 0}, [&] {
      return Label{.name = text(fmt::format("missed {}", out_.text(out_.labels[missed].name))),
                   .place = place_of(timer.missed.work)};
    });
    const Time stop = out_.bars[of].end;
    const BarId bar = out_.bars.add({stop, stop + std::max(timer.missed.error.value_or(Time(0)), Time(0)),
                                     lane_of(trace_.calls[timer.stop].thread, LaneKind::missed), named, work});
    out_.bars[of].link = bar;
  }

  void add_timers() {
    const TimerFaults& faults = facts_.timer_faults;
    std::unordered_multimap<const Timer*, std::pair<std::string_view, CallId>> findings;
    const auto note = [&](const std::vector<TimerRuns>& mistakes, const Rule& rule, CallId Timer::*named) {
      for (const TimerRuns& runs : mistakes) {
        for (const Timer* timer : runs) findings.insert({timer, {rule.name, timer->*named}});
      }
    };
    note(faults.missing_work, rules::TimerMissesGpuWork::kRule, &Timer::stop);
    note(faults.earlier_work, rules::TimerIncludesEarlierWork::kRule, &Timer::start);
    note(faults.start_up, rules::TimerIncludesStartup::kRule, &Timer::start);
    note(faults.cpu_time, rules::TimerCountsCpuTime::kRule, &Timer::stop);
    note(faults.wrong_events, rules::EventsMissGpuWork::kRule, &Timer::elapsed);

    std::vector<std::pair<BarId, const Timer*>> missing;
    for (const auto& [span, timer] : timers_in_order()) {
      const bool wrong = findings.contains(timer) || timer->missed.work || timer->read_too_soon || timer->failed_launch;
      const BarId bar = out_.bars.add(
          {span.start, span.end, lane_of(trace_.calls[timer->stop].thread, LaneKind::timers),
           timer_label(*timer, wrong), wrong && timer->earlier_work ? bar_of_work(timer->earlier_work) : BarId()});
      for (auto [at, end] = findings.equal_range(timer); at != end; ++at) out_.of_timer[at->second] = bar;
      if (timer->missed.work) missing.emplace_back(bar, timer);
    }
    std::ranges::stable_sort(missing, {}, [&](const auto& each) { return out_.bars[each.first].end; });
    for (const auto& [bar, timer] : missing) add_missed(*timer, bar);
  }

  const Facts& facts_;
  const Trace& trace_;
  const Sites& sites_;
  Lanes out_;
  Table<Call, BarId> last_record_;  // of the call's GPU records, the one that ends last
  std::map<std::pair<DeviceId, StreamId>, LaneId> queues_;
  Table<Thread, LaneId> first_lanes_;
  LaneId overhead_;
  std::map<Key, LabelId> labels_;
  std::unordered_map<std::string, TextId> texts_;
};

}  // namespace

const char* name_of(LaneKind kind) {
  constexpr std::array kNames = {"ranges", "timers", "missed", "calls", "samples", "stream", "overhead"};
  return kNames.at(static_cast<std::size_t>(kind));
}

const char* name_of(BarKind kind) {
  constexpr std::array kNames = {"call",  "submission", "wait",        "failed-call", "kernel",   "copy",  "memset",
                                 "range", "timer",      "wrong-timer", "missed",      "overhead", "sample"};
  return kNames.at(static_cast<std::size_t>(kind));
}

BarId Lanes::bar_of(const Finding& finding) const {
  const CallId call = finding.place.example;
  if (const auto timer = of_timer.find({finding.rule->name, call}); timer != of_timer.end()) return timer->second;
  return call ? of_call[call] : BarId();
}

Lanes lay_out(const Facts& facts) { return Layout(facts).finish(); }

}  // namespace kerntime
