#include "runner/logs/call_decoder.hpp"

#include <queue>

#include "runner/logs/huge_pages.hpp"
#include "wire/window.hpp"

namespace kerntime {
namespace {

using wire::Op;
using wire::Tag;

static_assert(static_cast<int>(wire::Memory::device) == static_cast<int>(Memory::device));

Memory memory_of(wire::Memory memory) {
  return memory <= wire::Memory::device ? static_cast<Memory>(memory) : Memory::unknown;
}

Time reading_in(const wire::Operands& operands) {
  constexpr std::int64_t kLatest = 4'000'000'000'000'000'000;  // the year 2096, and small enough to subtract
  return Time(std::clamp(static_cast<std::int64_t>(operands.bytes), -kLatest, kLatest));
}

Reading clock_reading_in(const wire::Operands& operands) {
  return {.value = reading_in(operands),
          .clock = static_cast<std::int32_t>(operands.handle),
          .sleeps = static_cast<std::uint32_t>(operands.other >> 32U),
          .preemptions = static_cast<std::uint32_t>(operands.other)};
}

void copy_flags(const wire::Call& record, Call& call) {
  using namespace wire::flag;  // NOLINT(google-build-using-namespace)
  constexpr std::array<std::pair<std::uint16_t, CallFlag>, 12> kFlags = {{
      {kAsync, CallFlag::async},
      {kCaptured, CallFlag::captured},
      {kStrided, CallFlag::strided},
      {kWholeContext, CallFlag::whole_context},
      {kEarlyStart, CallFlag::early_start},
      {kAfterLibraryClock, CallFlag::after_library_clock},
      {kAfterSkippedReads, CallFlag::after_skipped_reads},
      {kPrinted, CallFlag::printed},
      {kWrites, CallFlag::writes},
      {kWholeRange, CallFlag::whole_range},
      {kUnwatched, CallFlag::unwatched},
      {kForGood, CallFlag::for_good},
  }};
  for (const auto& [theirs, ours] : kFlags) {
    if ((record.flags & theirs) != 0) call.set(ours);
  }
  if (record.exit == 0) call.set(CallFlag::unfinished);
}

// A stack gets its names when a call first uses it, so that a block does not pay for the calls before it.
struct LoggedStack {
  std::span<const std::uint64_t> addresses;
  std::uint32_t native = 0;  // or it is this one, inside Python's frames
  std::span<const std::uint32_t> python;
  std::optional<StackId> resolved;
};

// One thread's log, stopped at its next call.
struct Cursor {
  LogReader* log;
  ThreadId thread;
  ContextId context;
  CallId last_call;
  GraphId last_graph;
  std::unordered_map<std::uint32_t, TextId> names;
  std::unordered_map<std::uint32_t, LoggedStack> stacks;
  std::unordered_map<std::uint32_t, wire::PythonFrame> python_frames;
  std::vector<RangeId> pushed_ranges;
};

class CallDecoder {
 public:
  explicit CallDecoder(Decoding& decoding) : in_(decoding), trace_(decoding.trace) {}

  void decode(std::deque<LogReader>& logs) {
    std::vector<Cursor> cursors;
    std::size_t bytes = 0;
    for (LogReader& log : logs) {
      cursors.push_back({.log = &log, .thread = trace_.threads.add({})});
      bytes += log.file_size();
    }
    const std::size_t most_calls = bytes / (sizeof(wire::Call) + sizeof(wire::Operands));
    reserve_in_huge_pages(trace_.calls, most_calls);  // untouched pages cost nothing
    reserve_in_huge_pages(in_.correlations, most_calls);

    using Waiting = std::pair<std::int64_t, Cursor*>;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> queue;
    const auto advance = [&](Cursor& cursor) {
      if (to_next_call(cursor)) queue.emplace(cursor.log->as<wire::Call>().enter, &cursor);
    };
    for (Cursor& cursor : cursors) advance(cursor);
    while (!queue.empty()) {
      Cursor& cursor = *queue.top().second;
      queue.pop();
      add_call(cursor);
      advance(cursor);
    }
  }

 private:
  struct EventNode {
    std::uint64_t handle;
    CallKind kind;  // record_event or await_event
    EventId event;
  };

  bool to_next_call(Cursor& cursor) {
    LogReader& log = *cursor.log;
    while (true) {
      switch (log.next()) {
        case Tag::end: return false;
        case Tag::call:
          if (is_wanted(log.as<wire::Call>())) return true;
          cursor.last_call = {};
          cursor.last_graph = {};
          break;
        case Tag::launch:
          if (cursor.last_call && trace_.calls[cursor.last_call].kind == CallKind::launch) {
            trace_.calls[cursor.last_call].set_subject(in_.launches.launch(log));
          }
          break;
        case Tag::launch_event: add_launch_event(cursor); break;
        case Tag::host_pointer:
          if (cursor.last_call) trace_.calls[cursor.last_call].set(CallFlag::host_pointer);
          break;
        case Tag::thread:
          if (pthread_of_.contains(cursor.thread)) pass_to_new_thread(cursor);
          trace_.threads[cursor.thread].tid = log.as<wire::Thread>().tid;
          pthread_of_[cursor.thread] = log.as<wire::Thread>().pthread;
          break;
        case Tag::name: cursor.names[log.as<wire::Name>().id] = in_.intern(log.text<wire::Name>()); break;
        case Tag::stack: cursor.stacks[log.as<wire::Stack>().id] = {log.tail<wire::Stack, std::uint64_t>()}; break;
        case Tag::python_frame:
          cursor.python_frames[log.as<wire::PythonFrame>().id] = log.as<wire::PythonFrame>();
          break;
        case Tag::python_stack: {
          const auto& record = log.as<wire::PythonStack>();
          cursor.stacks[record.id] = {
              .native = record.native,
              .python = log.tail<wire::PythonStack, std::uint32_t>(record.depth).first(record.depth)};
          break;
        }
        case Tag::context:
          cursor.context = in_.handles.context(log.as<wire::Context>().handle, log.as<wire::Context>().device);
          break;
        case Tag::kernel: in_.launches.add_kernel(log.as<wire::Kernel>(), log.text<wire::Kernel>()); break;
        case Tag::graph_event: {
          const auto& record = log.as<wire::GraphEvent>();
          const CallKind kind = record.records ? CallKind::record_event : CallKind::await_event;
          event_nodes_[cursor.last_graph].push_back({record.node, kind, in_.handles.event(record.event)});
          break;
        }
        case Tag::graph_kernel:
          if (cursor.last_graph) in_.launches.add_graph_kernel(cursor.last_graph, log);
          break;
        case Tag::probe_cost: {
          const auto& cost = log.as<wire::ProbeCost>();
          if (!in_.wants(in_.time(cost.start), in_.time(cost.end))) break;
          trace_.activities.add({.kind = ActivityKind::probe_cost,
                                 .start = in_.time(cost.start),
                                 .end = in_.time(std::max(cost.start, cost.end))});
          break;
        }
        case Tag::return_path: add_return_path(cursor.last_call, Time(log.as<wire::ReturnPath>().nanoseconds)); break;
        case Tag::prelude:
          if (const CallId call = cursor.last_call)
            trace_.preludes.add({call, std::min(in_.time(log.as<wire::Prelude>().start), trace_.calls[call].enter)});
          break;
        default: break;
      }
    }
  }

  // A thread that has ended leaves its log to the next new one. The names and stacks in it stay valid.
  void pass_to_new_thread(Cursor& cursor) {
    cursor.thread = trace_.threads.add({});
    cursor.context = {};
    cursor.last_call = {};
    cursor.pushed_ranges.clear();
  }

  void add_launch_event(const Cursor& cursor) {
    if (!cursor.last_call || trace_.calls[cursor.last_call].kind != CallKind::launch) return;
    add_implied(trace_.calls[cursor.last_call], CallKind::record_event,
                in_.handles.event(cursor.log->as<wire::LaunchEvent>().event));
  }

  void add_return_path(CallId launch, Time length) {
    if (!launch) return;
    const Call& call = trace_.calls[launch];
    trace_.activities.add({.kind = ActivityKind::probe_cost,
                           .call = launch,
                           .start = std::max(call.enter, call.exit - length),
                           .end = call.exit});
  }

  // Of what came before a block, the calls are kept that the probe logs before a window.
  bool is_wanted(const wire::Call& record) const {
    const Time enter = in_.time(record.enter);
    return in_.wants(enter, wire::makes_or_releases(record.op) ? Time::max() : enter);
  }

  StackId native_stack(LoggedStack& stack) {
    if (!stack.resolved && stack.python.empty()) stack.resolved = in_.stacks.resolve(stack.addresses);
    return stack.resolved.value_or(StackId());
  }

  StackId stack_of(Cursor& cursor, std::uint32_t id) {
    LoggedStack& stack = cursor.stacks[id];
    if (stack.resolved || stack.python.empty()) return native_stack(stack);
    const StackId native = native_stack(cursor.stacks[stack.native]);
    std::vector<FrameId> frames;
    for (const std::uint32_t each : stack.python) {
      const auto known = cursor.python_frames.find(each);
      if (known == cursor.python_frames.end()) continue;
      const wire::PythonFrame& frame = known->second;
      frames.push_back(
          in_.stacks.python_frame(cursor.names[frame.file], cursor.names[frame.function], frame.line, frame.mark));
    }
    return stack.resolved.emplace(in_.stacks.within_python(native, frames));
  }

  void add_call(Cursor& cursor) {
    const auto& record = cursor.log->as<wire::Call>();
    Call call{.kind = kind_of(record.op),
              .result = static_cast<Result>(record.result),
              .thread = cursor.thread,
              .stack = stack_of(cursor, record.stack),
              .name = cursor.names[record.name],
              .context = cursor.context,
              .stream = in_.handles.stream(record.stream, context_of(cursor, record), cursor.thread),
              .enter = std::max(in_.time(record.enter), latest_entry_)};
    latest_entry_ = call.enter;
    if (call.stack && call.is_from_cuda()) call.stack = in_.stacks.with_tail_calls(call.stack, call.name);
    call.exit = std::max(in_.time(record.exit), call.enter);
    copy_flags(record, call);
    if (call.stream) call.context = trace_.streams[call.stream].context;
    if (record.op != Op::launch) {
      const wire::Operands& operands = cursor.log->tail<wire::Call, wire::Operands>(1).front();
      if (call.result == kSuccess && !call.has(CallFlag::unfinished)) {
        note_new_handle(cursor, record, operands);
        if (record.op == Op::change_graph && !follow_graph_change(operands)) call.kind = CallKind::external_order;
      }
      find_subject(cursor, operands, call);
    }
    if (cursor.last_call == CallId()) adopt(cursor.thread);

    if (call.kind == CallKind::launch_graph) add_event_nodes(call, CallKind::await_event);
    cursor.last_call = trace_.calls.add(call);
    if (call.kind == CallKind::launch_graph) add_event_nodes(call, CallKind::record_event);
    if (record.correlation != 0) in_.correlations.emplace_back(record.correlation, cursor.last_call);
  }

  void add_event_nodes(const Call& launch, CallKind kind) {
    for (const EventNode& node : event_nodes_[launch.about<Graph>()]) {
      if (node.kind == kind) add_implied(launch, kind, node.event);
    }
  }

  void add_implied(Call launch, CallKind kind, EventId event) {
    launch.kind = kind;
    launch.exit = launch.enter;
    launch.set(CallFlag::in_graph);
    launch.set_subject(event);
    trace_.calls.add(launch);
  }

  // cuCtxRecordEvent and cuCtxWaitEvent name their context.
  ContextId context_of(const Cursor& cursor, const wire::Call& record) const {
    if (record.stream != wire::kContextStream || record.op == Op::launch) return cursor.context;
    const std::uint64_t handle = cursor.log->tail<wire::Call, wire::Operands>(1).front().other;
    return handle != 0 ? in_.handles.find_context(handle) : cursor.context;
  }

  // Returns whether the graph's events are still known. No change can add a node, but any may swap a node's event.
  bool follow_graph_change(const wire::Operands& operands) {
    std::vector<EventNode>& nodes = event_nodes_[in_.handles.graph(operands.handle)];
    const auto named = std::ranges::find(nodes, operands.other, &EventNode::handle);
    if (named == nodes.end()) return nodes.empty();
    named->event = in_.handles.event(operands.bytes);
    return true;
  }

  void note_new_handle(Cursor& cursor, const wire::Call& record, const wire::Operands& operands) {
    if (record.op == Op::create_event) in_.handles.create_event(operands.handle);
    if (record.op == Op::create_stream) {
      in_.handles.create_stream(operands.handle, cursor.context, (record.flags & wire::flag::kNonBlocking) != 0);
    }
    if (record.op == Op::create_graph) {
      cursor.last_graph = in_.handles.create_graph(operands.handle, (record.flags & wire::flag::kTouchesHost) != 0);
      trace_.graphs[cursor.last_graph].empty = (record.flags & wire::flag::kEmpty) != 0;
    }
    if (record.op == Op::change_graph || record.op == Op::change_node) {  // the new arguments are not looked at
      const GraphId graph = in_.handles.graph(operands.handle);
      trace_.graphs[graph].touches_host = true;
      trace_.graphs[graph].arguments = 0;
    }
    if ((record.flags & wire::flag::kLaunchesBlock) != 0) trace_.notices.add({.kind = NoticeKind::launch_blocking});
  }

  void find_subject(Cursor& cursor, const wire::Operands& operands, Call& call) {
    Handles& handles = in_.handles;
    switch (call.kind) {
      case CallKind::launch_graph: return call.set_subject(handles.graph(operands.handle));
      case CallKind::copy:
      case CallKind::memset:
      case CallKind::host_access:
        return call.set_subject(trace_.transfers.add(
            {{operands.handle, memory_of(operands.memory), handles.allocation_at(operands.handle)},
             {operands.other, memory_of(operands.other_memory), handles.allocation_at(operands.other)},
             operands.bytes}));
      case CallKind::record_event:
      case CallKind::await_event:
      case CallKind::wait_event:
      case CallKind::query_event: return call.set_subject(handles.event(operands.handle));
      case CallKind::clock_read: return call.set_subject(trace_.readings.add(clock_reading_in(operands)));
      case CallKind::elapsed_time:
        return call.set_subject(trace_.readings.add({.value = reading_in(operands),
                                                     .first = handles.event(operands.other),
                                                     .second = handles.event(operands.handle)}));
      case CallKind::wait_device:
        if (operands.handle != 0) call.context = handles.find_context(operands.handle);
        return;
      case CallKind::end_context:
        call.context = operands.handle != 0 ? handles.find_context(operands.handle)
                                            : handles.context_on(static_cast<std::int32_t>(operands.other));
        return;
      case CallKind::allocate:
      case CallKind::free: return follow_memory(operands, call);
      case CallKind::host_function:
      case CallKind::host_function_start: return follow_host_function(operands.handle, call);
      case CallKind::create_thread:
      case CallKind::join_thread: return follow_thread(operands.handle, call);
      case CallKind::open_range:
      case CallKind::close_range: return follow_range(cursor, operands, call);
      default: return;
    }
  }

  void follow_memory(const wire::Operands& operands, Call& call) {
    if (call.result != kSuccess || call.has(CallFlag::unfinished)) {
      if (call.kind == CallKind::allocate) call.kind = CallKind::other;
      return;
    }
    in_.launches.memory_changed();
    if (call.kind == CallKind::free) return call.set_subject(in_.handles.free(operands.handle, call.enter));
    // Memory that a graph allocates, or that is mapped but not yet accessible, is unknown to the driver's query.
    const Memory memory = memory_of(operands.memory) <= Memory::pageable ? Memory::device : memory_of(operands.memory);
    call.set_subject(in_.handles.allocate({operands.handle, operands.bytes, memory}, call.exit));
  }

  void follow_host_function(std::uint64_t token, Call& call) {
    if (call.kind == CallKind::host_function) {
      host_functions_[token] = trace_.calls.end_id();
    } else if (auto submitted = host_functions_.extract(token)) {
      call.set_subject(submitted.mapped());
    } else {
      call.kind = CallKind::other;
    }
  }

  // A pthread_t is reused once its thread has ended, so it means the thread that logged last under it, or the next.
  void follow_thread(std::uint64_t pthread, Call& call) {
    if (call.kind == CallKind::create_thread) {
      creations_[pthread] = trace_.calls.end_id();
      running_.erase(pthread);
    } else if (auto thread = running_.extract(pthread)) {
      call.set_subject(thread.mapped());
    }
  }

  void adopt(ThreadId thread) {
    const auto pthread = pthread_of_.find(thread);
    if (pthread == pthread_of_.end()) return;
    running_[pthread->second] = thread;
    if (auto creation = creations_.extract(pthread->second)) trace_.calls[creation.mapped()].set_subject(thread);
  }

  void follow_range(Cursor& cursor, const wire::Operands& operands, Call& call) {
    RangeId range;
    if (call.kind == CallKind::open_range) {
      range = trace_.ranges.add({cursor.names[static_cast<std::uint32_t>(operands.other)]});
      (operands.handle == 0 ? cursor.pushed_ranges.emplace_back() : started_ranges_[operands.handle]) = range;
    } else if (auto started = started_ranges_.extract(operands.handle)) {
      range = started.mapped();
    } else if (operands.handle == 0 && !cursor.pushed_ranges.empty()) {
      range = cursor.pushed_ranges.back();
      cursor.pushed_ranges.pop_back();
    } else {
      call.kind = CallKind::other;
    }
    call.set_subject(range);
  }

  Decoding& in_;
  Trace& trace_;
  Time latest_entry_ = Time::min();
  std::unordered_map<GraphId, std::vector<EventNode>> event_nodes_;
  std::unordered_map<std::uint64_t, CallId> host_functions_, creations_;
  std::unordered_map<ThreadId, std::uint64_t> pthread_of_;
  std::unordered_map<std::uint64_t, ThreadId> running_;
  std::unordered_map<std::uint64_t, RangeId> started_ranges_;
};

}  // namespace

CallKind kind_of(Op op) {
#define SAME(name) \
  case Op::name: return CallKind::name
  switch (op) {
    SAME(start_up);
    SAME(load_code);
    SAME(unload_code);
    SAME(end_context);
    SAME(launch);
    SAME(launch_graph);
    SAME(copy);
    SAME(memset);
    SAME(prefetch);
    SAME(host_function);
    SAME(host_function_start);
    SAME(record_event);
    SAME(await_event);
    SAME(wait_device);
    SAME(wait_stream);
    SAME(wait_event);
    SAME(query_stream);
    SAME(query_event);
    SAME(elapsed_time);
    SAME(allocate);
    SAME(free);
    SAME(share);
    SAME(external_order);
    SAME(clock_read);
    SAME(create_thread);
    SAME(join_thread);
    SAME(open_range);
    SAME(close_range);
    SAME(host_access);
    case Op::opaque:
    case Op::start_profile:
    case Op::stop_profile: return CallKind::opaque;
    default: return CallKind::other;
  }
#undef SAME
}

void decode_calls(Decoding& decoding, std::deque<LogReader>& thread_logs) { CallDecoder(decoding).decode(thread_logs); }

}  // namespace kerntime
