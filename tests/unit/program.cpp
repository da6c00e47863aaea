#include "program.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "analysis/analyse.hpp"
#include "trace/validate.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kFile = "/home/user/program.cu";
constexpr ModuleId kOwnModule{0}, kLibraryModule{1};
constexpr Time kTransferTakes = 100us;

bool joins_legacy(StreamKind kind) { return kind != StreamKind::non_blocking && kind != StreamKind::unknown; }

}  // namespace

Program::Program(Observed observed) : observed_(observed) {
  trace_.executable = "/home/user/program";
  trace_.modules.add({.path = intern_(trace_.executable), .own = true});
  load_library("/usr/lib/libvendor.so");
  trace_.coverage = {{Aspect::calls}, {Aspect::clock_reads}};
  if (observed.gpu_times) {
    trace_.coverage.add({Aspect::gpu_work});
  } else {
    notice(NoticeKind::gpu_records_absent);
  }
  if (observed.host_accesses) trace_.coverage.add({Aspect::host_accesses});
  thread_ = thread();
  set_device(0);
}

void Program::set_device(std::size_t ordinal) {
  while (trace_.contexts.size() <= ordinal) {
    const auto next = static_cast<std::int32_t>(trace_.devices.size());
    context_ = trace_.contexts.add({trace_.devices.add({next, intern_("Test GPU"), 9, 0, 132, 2048})});
    legacy_.add(stream(StreamKind::legacy));
  }
  context_ = ContextId(ordinal);
}

StreamId Program::stream(StreamKind kind) {
  stream_done_.add({});
  return trace_.streams.add({context_, kind});
}

ThreadId Program::thread() {
  thread_free_.add({});
  return trace_.threads.add({static_cast<std::int32_t>(100 + trace_.threads.size())});
}

void Program::probe_works(Time time) {
  trace_.activities.add({.kind = ActivityKind::probe_cost, .start = now_, .end = now_ + time});
  now_ += time;
}

void Program::code(std::string_view text, Line line) {
  if (observed_.lines && std::ranges::count(trace_.source_lines, line, &SourceLine::line) == 0) {
    trace_.source_lines.add({intern_(kFile), line, intern_(text)});
  }
}

StackId Program::stack_at(Line line, std::string_view callee) {
  const std::string key = scope_.function + " calls " + std::string(callee);
  FrameId& frame = frames_[{line, key}];
  if (!frame) {
    const bool has_line = observed_.lines && !scope_.library;
    frame = trace_.frames.add({.module = scope_.library ? kLibraryModule : kOwnModule,
                               .offset = frames_.size(),
                               .function = intern_(scope_.function),
                               .file = has_line ? intern_(kFile) : TextId(),
                               .line = has_line ? line : 0});
  }
  StackId& stack = stacks_[{scope_.caller, line, key}];
  if (!stack) stack = trace_.stacks.add({frame, scope_.caller});
  return stack;
}

Step Program::add(CallKind kind, std::string_view name, Line line, StreamId stream, Time takes) {
  now_ = std::max(now_, thread_free_[thread_]);
  const CallId id = trace_.calls.add({.kind = kind,
                                      .thread = thread_,
                                      .stack = stack_at(line, name),
                                      .name = intern_(name),
                                      .context = stream ? trace_.streams[stream].context : context_,
                                      .stream = stream,
                                      .enter = now_,
                                      .exit = now_});
  return block({id, line}, now_ + takes);
}

Step Program::block(Step step, Time until) {
  Call& call = (*this)[step];
  call.exit = std::max(call.exit, until);
  now_ = thread_free_[thread_] = call.exit + 100ns;
  return step;
}

Step Program::poll(Step step, Time done) {
  if (done > (*this)[step].enter) (*this)[step].result = kNotReady;
  return step;
}

Step Program::read_clock(std::string_view text, std::int32_t clock, Line line) {
  code(text, line);
  const Step step = add(CallKind::clock_read, "clock_gettime", line, {}, 0ns);
  return about(step, trace_.readings.add({(*this)[step].enter, clock}));
}

void Program::enter(Scope scope, const Body& body) {
  std::swap(scope_, scope);
  body();
  std::swap(scope_, scope);
}

Step Program::call(std::string_view function, std::string_view text, const Body& body, Line line) {
  code(text, line);
  enter({std::string(function), stack_at(line, function)}, body);
  return {.line = line};
}

Step Program::library(std::string_view function, const Body& body, Line line) {
  enter({std::string(function), stack_at(line, function), true}, body);
  return {.line = line};
}

void Program::on(ThreadId thread, const Body& body) {
  std::swap(thread_, thread);
  enter({thread_ == ThreadId(0) ? "main" : "worker()"}, body);
  std::swap(thread_, thread);
}

ThreadId Program::spawn(const Body& body, Line line) {
  const ThreadId child = thread();
  about(add(CallKind::create_thread, "pthread_create", line), child);
  on(child, body);
  return child;
}

void Program::join(ThreadId thread, Line line) { about(add(CallKind::join_thread, "pthread_join", line), thread); }

Step Program::host_read(Location at, std::uint64_t opened, Line line) {
  return about(add(CallKind::host_access, "host access", line, {}, 0ns), trace_.transfers.add({at, at, opened}));
}

Step Program::host_write(Location at, std::uint64_t opened, Line line) {
  const Step step = host_read(at, opened, line);
  (*this)[step].set(CallFlag::writes);
  return step;
}

Step Program::read_file_into(Location at, std::uint64_t bytes, Line line) {
  const Step step = host_write(at, bytes, line);
  (*this)[step].set(CallFlag::whole_range);
  return step;
}

Step Program::leave_unguarded(Location memory, CallFlag how_long) {
  const Step step = host_read(memory, trace_.allocations[memory.allocation].bytes);
  Call& call = (*this)[step];
  call.stack = {};
  call.set(CallFlag::unwatched);
  call.set(how_long);
  return step;
}

Time Program::ready(StreamId stream) const {
  const Stream& own = trace_.streams[stream];
  Time time = stream_done_[stream];
  for (const StreamId id : ids(trace_.streams)) {
    const Stream& other = trace_.streams[id];
    if (own.context == other.context && joins_legacy(own.kind) && joins_legacy(other.kind) &&
        (own.kind == StreamKind::legacy || other.kind == StreamKind::legacy)) {
      time = std::max(time, stream_done_[id]);
    }
  }
  return time;
}

Time Program::context_ready() const {
  Time time{};
  for (const StreamId id : ids(trace_.streams)) {
    if (trace_.streams[id].context == context_) time = std::max(time, stream_done_[id]);
  }
  return time;
}

// Returns when the work ends.
Time Program::run(Step step, ActivityKind kind, Time takes, ShapeId shape, Time late) {
  const Call& call = (*this)[step];
  const Time start = std::max(call.exit, ready(call.stream)) + late;
  if (observed_.gpu_times) {
    trace_.activities.add({kind, step.id, shape, trace_.contexts[call.context].device, start, start + takes});
  }
  return stream_done_[call.stream] = start + takes;
}

Location Program::allocate(Memory memory, std::uint64_t bytes, Line line) {
  const std::uint64_t address = (trace_.allocations.size() + 1) << 32U;
  const AllocationId allocation = trace_.allocations.add({address, bytes, memory});
  about(add(CallKind::allocate, "cudaMalloc", line), allocation);
  return {address, memory, allocation};
}

Step Program::free(Location memory, Line line) {
  return block(about(add(CallKind::free, "cudaFree", line), memory.allocation), context_ready());
}

Step Program::free_async(Location memory, StreamId stream, Line line) {
  const Step step = about(add(CallKind::free, "cudaFreeAsync", line, stream), memory.allocation);
  (*this)[step].set(CallFlag::async);
  return step;
}

Step Program::launch(const Kernel& kernel, Line line) {
  const Shape shape{intern_("scale(float*)"), {kernel.blocks, 1, 1}, {kernel.threads, 1, 1}};
  ShapeId& shape_id = shapes_[shape];
  if (!shape_id) shape_id = trace_.shapes.add(shape);
  const LaunchId launch = trace_.launches.add({shape_id, static_cast<std::uint32_t>(trace_.arguments.size()),
                                               static_cast<std::uint32_t>(kernel.arguments.size())});
  for (const Argument& argument : kernel.arguments) trace_.arguments.add(argument);
  const Step step = add(CallKind::launch, "cudaLaunchKernel", line, or_legacy(kernel.stream), kernel.call_takes);
  (*this)[step].result = kernel.result;
  if (const Time exit = (*this)[step].exit; kernel.return_path != 0ns) {
    trace_.activities.add(
        {.kind = ActivityKind::probe_cost, .call = step.id, .start = exit - kernel.return_path, .end = exit});
  }
  if (kernel.result == kSuccess) run(step, ActivityKind::kernel, kernel.takes, shape_id, kernel.late);
  return about(step, launch);
}

Step Program::capture_launch(StreamId stream, Line line) {
  const Step step = add(CallKind::launch, "cudaLaunchKernel", line, stream);
  (*this)[step].set(CallFlag::captured);
  return step;
}

Step Program::launch_graph(GraphId graph, StreamId stream, Line line) {
  const Step step = about(add(CallKind::launch_graph, "cudaGraphLaunch", line, or_legacy(stream)), graph);
  run(step, ActivityKind::kernel, 1ms, trace_.shapes.add({intern_("node()"), {4096, 1, 1}, {256, 1, 1}}));
  return step;
}

Step Program::transfer(const Copy& copy, bool async, Line line) {
  const Step step = add(CallKind::copy, async ? "cudaMemcpyAsync" : "cudaMemcpy", line, or_legacy(copy.stream));
  about(step, trace_.transfers.add({copy.to, copy.from, copy.bytes}));
  if (async) (*this)[step].set(CallFlag::async);
  const Time end = run(step, ActivityKind::copy, kTransferTakes);
  if (copy.to.memory == Memory::pageable) return block(step, end);
  if (async || (copy.to.memory == Memory::device && copy.from.memory == Memory::device)) return step;
  return block(step, copy.from.memory == Memory::pageable ? end - kTransferTakes / 2 : end);
}

Step Program::copy(const Copy& copy, Line line) { return transfer(copy, false, line); }

Step Program::copy_async(const Copy& copy, Line line) { return transfer(copy, true, line); }

Step Program::memset(Location to, Line line) {
  const Step step =
      about(add(CallKind::memset, "cudaMemset", line, legacy()), trace_.transfers.add({.to = to, .bytes = kMebibyte}));
  const Time end = run(step, ActivityKind::memset, kTransferTakes);
  return to.memory == Memory::pinned ? block(step, end) : step;
}

Step Program::host_function(StreamId stream, Line line) {
  const Step step = add(CallKind::host_function, "cudaLaunchHostFunc", line, or_legacy(stream));
  host_function_starts_[step.id] = ready(or_legacy(stream));
  return step;
}

Step Program::start_host_function(Step submitted) {
  now_ = std::max(now_, host_function_starts_.at(submitted.id));
  Step step;
  on(thread(), [&] { step = about(add(CallKind::host_function_start, "", 0), submitted.id); });
  (*this)[step].stack = {};
  return step;
}

Step Program::record(EventId event, StreamId stream, Line line) {
  stream = or_legacy(stream);
  const Step step = about(add(CallKind::record_event, "cudaEventRecord", line, stream), event);
  event_done_[event] = stream_done_[stream] = std::max((*this)[step].exit, ready(stream));
  return step;
}

Step Program::await(EventId event, StreamId stream, Line line) {
  stream = or_legacy(stream);
  stream_done_[stream] = std::max(ready(stream), event_done_[event]);
  return about(add(CallKind::await_event, "cudaStreamWaitEvent", line, stream), event);
}

Step Program::wait(Line line) {
  return block(add(CallKind::wait_device, "cudaDeviceSynchronize", line), context_ready() + 2us);
}

Step Program::wait_for(StreamId stream, Line line) {
  const Time done = trace_.streams[stream].kind == StreamKind::legacy ? ready(stream) : stream_done_[stream];
  return block(add(CallKind::wait_stream, "cudaStreamSynchronize", line, stream), done + 2us);
}

Step Program::wait_for(EventId event, Line line) {
  return block(about(add(CallKind::wait_event, "cudaEventSynchronize", line), event), event_done_[event] + 2us);
}

Step Program::query(StreamId stream, Line line) {
  return poll(add(CallKind::query_stream, "cudaStreamQuery", line, stream), ready(stream));
}

Step Program::query(EventId event, Line line) {
  return poll(about(add(CallKind::query_event, "cudaEventQuery", line), event), event_done_[event]);
}

Step Program::elapsed(EventId first, EventId second, Line line) {
  const Reading reading{.value = event_done_[second] - event_done_[first], .first = first, .second = second};
  const Step step = about(add(CallKind::elapsed_time, "cudaEventElapsedTime", line), trace_.readings.add(reading));
  return poll(step, std::max(event_done_[first], event_done_[second]));
}

Step Program::open_range(Line line) {
  return about(add(CallKind::open_range, "nvtxRangePush", line), trace_.ranges.add({intern_("phase")}));
}

Step Program::other(CallKind kind, Time takes, Line line) { return add(kind, "cudaOther", line, {}, takes); }

Trace Program::trace() const {
  Trace trace = trace_;
  std::ranges::stable_sort(trace.activities, {}, &Activity::start);
  validate(trace);
  return trace;
}

Results Program::results() const { return results_of({trace()}); }

Results results_of(std::vector<Trace> processes) {
  const Recording recording{.command = "./program", .processes = std::move(processes)};
  return analyse({&recording, 1});
}

std::string found(const Program& program, std::string_view rule) {
  std::string text;
  for (const Finding& finding : program.results().findings) {
    if (finding.rule->name != rule) continue;
    const Step step{.line = finding.place.stack.at(0).line};
    text += (text.empty() ? "" : ", ") + (finding.certain ? certain_at(step) : likely_at(step));
  }
  return text.empty() ? std::string(kNothing) : text;
}

std::string certain_at(Step step) { return "certain at " + std::to_string(step.line); }

std::string likely_at(Step step) { return "likely at " + std::to_string(step.line); }

std::string verdict_on(const Program& program, Step wait) {
  for (const WaitSummary& summary : program.results().waits) {
    if (summary.place.stack.at(0).line == wait.line) return name_of(summary.verdict);
  }
  return std::string(kNothing);
}

Finding only(const Program& program, std::string_view rule) {
  std::vector<Finding> findings = program.results().findings;
  std::erase_if(findings, [&](const Finding& finding) { return finding.rule->name != rule; });
  if (findings.size() != 1) throw std::logic_error(std::string(rule) + " found: " + found(program, rule));
  return findings.front();
}

}  // namespace kerntime::test
