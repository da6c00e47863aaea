#include "analysis/fixes/what_if.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/fixes/gpu_queues.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// What a recording cannot show of the run without it. bench/gains.py checks the predictions that rest on these.
constexpr Time kBetweenQueuedWork = 900ns, kQueuingACopy = 3us;

// Recording lengthens a kernel a little, but a graph cannot start the very shortest any faster for that.
Time length_in_a_graph(Time recorded) { return std::clamp(Time(800ns), recorded - 100ns, recorded); }

// A large pageable copy goes at the pace of the host's staging. On an H100 an upload of 4 MB runs at a quarter of the
// rate of one of 1 MB, so to halve its time is cautious.
Time length_once_pinned(const Trace& trace, const Call& call, Time recorded) {
  constexpr std::uint64_t kLargestAtFullRate = 2 << 20;
  if (call.kind != CallKind::copy) return recorded;
  const Transfer& transfer = trace.transfers[call.about<Transfer>()];
  const bool is_pageable = transfer.to.memory == Memory::pageable || transfer.from.memory == Memory::pageable;
  return is_pageable && transfer.bytes > kLargestAtFullRate ? recorded / 2 : recorded;
}

// The one thread that submits and waits, or none.
ThreadId only_thread(const Trace& trace) {
  ThreadId thread;
  for (const Call& call : trace.calls) {
    if (call.thread == thread || (!is_submission(trace, call) && !is_explicit_wait(call))) continue;
    if (thread) return {};
    thread = call.thread;
  }
  return thread;
}

}  // namespace

WhatIf::WhatIf(const Facts& facts) : facts_(facts) {
  const ThreadId thread = only_thread(facts.trace);
  if (!thread) return;
  CallId last_work;
  for (const CallId id : ids(facts.trace.calls)) {
    if (is_work(facts.trace, facts.trace.calls[id])) last_work = id;
  }
  if (!last_work || !facts.timeline.has_gpu_times(span_of(facts.trace.calls[last_work]))) return;
  first_ = facts.timeline.first_of(thread);
  take_apart();
  unchanged_ = simulate(Table<Call, Change>(facts.trace.calls.size())).end;
}

WhatIf::Engine WhatIf::engine_of(const Call& call) const {
  const Trace& trace = facts_.trace;
  if (call.kind == CallKind::copy) {
    const Transfer& transfer = trace.transfers[call.about<Transfer>()];
    if (transfer.to.memory != Memory::device) return Engine::download;
    return transfer.from.memory != Memory::device ? Engine::upload : Engine::none;
  }
  const ShapeId shape = trace.shape_of(call);
  const DeviceId device = trace.contexts[trace.streams[call.stream].context].device;
  if (!shape || !device || trace.devices.size() != 1) return Engine::none;
  const double room = threads_held_by(trace.devices[device]);
  return threads_in(trace.shapes[shape]) * 2 > room ? Engine::multiprocessors : Engine::none;
}

void WhatIf::take_apart() {
  const Trace& trace = facts_.trace;
  const Timeline& timeline = facts_.timeline;
  const auto net = [&](Span span) { return span.length() - timeline.probe_cost().within(span); };

  steps_.resize(trace.calls.size());
  GpuQueues queues(trace);
  std::array<Time, 4> engine_ends{};
  Table<Stream, Time> handing_back(trace.streams.size(), kBetweenQueuedWork);
  Time previous = trace.calls[first_].enter;
  for (CallId id = first_; id; id = timeline.next(id)) {
    const Call& call = trace.calls[id];
    const auto [typical, recording] = facts_.recorder_cost.typical_launch(id);
    Step& step = steps_[id] = {.before = net({previous, call.enter}), .cost = net(span_of(call))};
    step.starts_up = timeline.start_up().within(span_of(call)) > Time(0);
    previous = call.exit;
    step.before -= std::min(step.before, facts_.recorder_cost.before(id));
    if (is_submission(trace, call)) {
      const Time ready = queues.ready_for(call);
      const std::optional<Span> gpu = timeline.on_gpu(id);
      // A launch that is slow behind other work was held by a full queue.
      if (call.kind == CallKind::launch && !step.starts_up && ready > call.exit)
        step.cost = std::min(step.cost, 2 * typical);
      if (gpu) {
        step.latency = ready < call.enter ? net({call.enter, gpu->start}) : std::min(step.cost, typical);
        // Handing a stream over to a copy engine is slow, and handing it back is taken to be as slow.
        const bool queued_copy = call.kind == CallKind::copy && ready > call.enter + typical;
        step.gap = queued_copy ? Span{ready, gpu->start}.length() : handing_back[call.stream];
        handing_back[call.stream] = queued_copy ? std::min(step.gap, 2 * typical) : kBetweenQueuedWork;
        step.length = gpu->length();
        step.engine = engine_of(call);
        Time& engine_end = engine_ends.at(static_cast<std::size_t>(step.engine));
        if (gpu->start < std::exchange(engine_end, gpu->end)) step.engine = Engine::none;  // there was room after all
        step.latency = std::max(step.latency - recording, Time(0));
        step.cost = std::max(step.cost - recording, step.cost / 2);
      }
      queues.submit(call, gpu ? gpu->end : ready);
    }
    // A call that may wait did so if it returned no sooner than its work ended. A small upload never does.
    const Blocking blocking = blocking_of(trace, call);
    const Time awaited = queues.awaited_by(call);
    const bool may_have =
        blocking == Blocking::maybe && awaited <= call.exit + kClockTolerance && !is_staged_upload(trace, call);
    step.waits = (blocking >= Blocking::earlier_work && call.kind != CallKind::host_function_start) || may_have;
    if (step.waits) step.cost = net({std::max(call.enter, awaited), call.exit});
    if (step.waits && step.length > Time(0)) step.cost = std::max(step.cost - recording, step.cost / 2);
  }
}

WhatIf::Simulation WhatIf::simulate(const Table<Call, Change>& changes) const {
  const Trace& trace = facts_.trace;
  GpuQueues queues(trace);
  std::array<Time, 4> engine_ends{};
  Time now{};
  Time last_end{};  // the program cannot end before its work does
  std::vector<ClockRead> reads;
  std::size_t changes_made = 0;
  for (CallId id = first_; id; id = facts_.timeline.next(id)) {
    const Call& call = trace.calls[id];
    const Step& step = steps_[id];
    const Change change = changes[id];
    if (change != Change::graphed) now += step.before;
    if (change != Change::none) ++changes_made;
    if (change == Change::removed) continue;
    if (step.starts_up) now = std::max(now, last_end);
    if (call.kind == CallKind::clock_read) reads.push_back({id, now, changes_made});

    if (is_submission(trace, call)) {
      Time end = queues.ready_for(call);
      if (step.length > Time(0)) {
        Time& engine_end = engine_ends.at(static_cast<std::size_t>(step.engine));
        if (step.engine != Engine::none) end = std::max(end, engine_end);
        const Time length = change == Change::unblocked ? length_once_pinned(trace, call, step.length) : step.length;
        end = engine_end = change == Change::graphed ? std::max(now, end) + length_in_a_graph(step.length)
                                                     : std::max(now + step.latency, end + step.gap) + length;
      }
      queues.submit(call, end);
      last_end = std::max(last_end, end);
    }
    if (change == Change::unblocked) {
      now += kQueuingACopy;
    } else if (change == Change::none) {
      now = (step.waits ? std::max(now, queues.awaited_by(call)) : now) + step.cost;
    }
  }
  return {std::max(now, last_end), std::move(reads)};
}

std::optional<Time> WhatIf::reading_of(const Timer& timer, const Simulation& simulated) const {
  const auto read_at = [&](CallId call) {
    const auto read = std::ranges::lower_bound(simulated.reads, call, {}, &ClockRead::call);
    return read != simulated.reads.end() && read->call == call ? &*read : nullptr;
  };
  const ClockRead* start = read_at(timer.start);
  const ClockRead* stop = read_at(timer.stop);
  if (start == nullptr || stop == nullptr || start->changes_before == stop->changes_before) return std::nullopt;
  const Trace& trace = facts_.trace;
  if (trace.readings[trace.calls[timer.stop].about<Reading>()].counts_cpu_time()) return std::nullopt;
  return stop->at - start->at;
}

Table<Call, WhatIf::Change> WhatIf::changes_of(std::span<const Edit* const> edits) const {
  const Trace& trace = facts_.trace;
  Table<Call, Change> changes(trace.calls.size());
  for (const Edit* edit : edits) {
    for (const CallId id : edit->skipped_waits) changes[id] = Change::removed;
    CallId last_wait;
    for (const CallId id : edit->unblocked) {
      changes[id] = is_submission(trace, trace.calls[id]) ? Change::unblocked : Change::removed;
      if (steps_[id].waits && (!last_wait || id > last_wait)) last_wait = id;
    }
    // The host still needs the result once, before whatever it does after the loop.
    if (last_wait) changes[last_wait] = Change::none;
    for (const auto& [first, last] : edit->graphed) {
      for (const CallId id : between(first, last.next())) {
        if (is_submission(trace, trace.calls[id])) changes[id] = Change::graphed;
      }
    }
  }
  return changes;
}

std::optional<Time> WhatIf::gain(std::span<const Edit* const> edits) const {
  return first_ ? std::optional(gain_of(simulate(changes_of(edits)))) : std::nullopt;
}

Prediction WhatIf::predict(std::span<const Edit* const> edits) const {
  if (!first_) return {};
  const Simulation simulated = simulate(changes_of(edits));
  Prediction prediction{.gain = gain_of(simulated)};
  for (const Timer& timer : facts_.timers) {
    if (const std::optional<Time> reading = reading_of(timer, simulated)) prediction.readings.emplace(&timer, *reading);
  }
  return prediction;
}

}  // namespace kerntime
