// Builds the trace of an imagined CUDA program, one call at a time, with plausible times.
//
// A call's line in the imagined program is its line in the test, so a loop in the test is a loop in the program.
#pragma once

#include <ctime>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/results.hpp"
#include "analysis/rules/rule.hpp"
#include "report/sentences/sentences.hpp"
#include "trace/trace.hpp"

namespace kerntime::test {

using namespace std::chrono_literals;

using Line = std::uint32_t;

inline constexpr std::uint64_t kPage = 4096, kMebibyte = 1U << 20U, kHalf = kMebibyte / 2;
inline constexpr Location kPageable{0x7000'0000'0000, Memory::pageable};

struct Step {
  CallId id;
  Line line = 0;
};

// In both of these, no stream means the current device's legacy stream.
struct Kernel {
  StreamId stream;
  Time takes = 1ms;
  std::vector<Argument> arguments;
  std::uint32_t blocks = 4096, threads = 256;
  Result result = kSuccess;
  Time late{};  // how long after its turn it starts
  Time call_takes = 5us;
  Time return_path{};  // the end of the call, if it is among those sampled
};

struct Copy {
  Location to, from;
  StreamId stream;
  std::uint64_t bytes = kMebibyte;
};

inline Argument reads(Location at) { return {at.address, at.allocation, Access::read_only}; }
inline Argument writes(Location at) { return {at.address, at.allocation, Access::writable}; }
inline Location operator+(Location at, std::uint64_t bytes) { return {at.address + bytes, at.memory, at.allocation}; }

struct Observed {
  bool lines = true, gpu_times = true, host_accesses = false;
};

class Program {
 public:
  using Body = std::function<void()>;

  explicit Program(Observed observed = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // Setting up. None of these is a call in the trace.
  void set_device(std::size_t ordinal);
  StreamId stream(StreamKind kind = StreamKind::non_blocking);
  [[nodiscard]] StreamId legacy() const { return legacy_[context_]; }
  EventId event() { return trace_.events.add({}); }
  GraphId graph(bool touches_host = false) { return trace_.graphs.add({.touches_host = touches_host}); }
  GraphId empty_graph() { return trace_.graphs.add({.touches_host = false, .empty = true}); }
  ThreadId thread();
  void notice(NoticeKind kind) { trace_.notices.add({.kind = kind}); }
  void load_library(std::string_view path) { trace_.modules.add({.path = intern_(path)}); }

  // The host.
  void work(Time time) { now_ += time; }
  void probe_works(Time time);
  void code(std::string_view text, Line line = __builtin_LINE());
  Step read_clock(std::string_view text, std::int32_t clock = CLOCK_MONOTONIC, Line line = __builtin_LINE());
  // Runs `body` in a function of the user's, which the source `text` calls.
  Step call(std::string_view function, std::string_view text, const Body& body, Line line = __builtin_LINE());
  Step library(std::string_view function, const Body& body, Line line = __builtin_LINE());
  void on(ThreadId thread, const Body& body);
  ThreadId spawn(const Body& body, Line line = __builtin_LINE());
  void join(ThreadId thread, Line line = __builtin_LINE());
  // Lets another thread's next call begin while the last call is still blocked.
  void meanwhile() { now_ = trace_.calls.back().enter + 1ns; }

  // What --watch-memory sees. An access leaves the `opened` bytes from its address on unwatched.
  Step host_read(Location at, std::uint64_t opened = kPage, Line line = __builtin_LINE());
  Step host_write(Location at, std::uint64_t opened = kPage, Line line = __builtin_LINE());
  Step read_file_into(Location at, std::uint64_t bytes, Line line = __builtin_LINE());
  Step leave_unguarded(Location memory, CallFlag how_long = CallFlag::unwatched);

  // CUDA.
  Location allocate(Memory memory = Memory::device, std::uint64_t bytes = kMebibyte, Line line = __builtin_LINE());
  Step free(Location memory, Line line = __builtin_LINE());
  Step free_async(Location memory, StreamId stream, Line line = __builtin_LINE());
  Step launch(const Kernel& kernel = {}, Line line = __builtin_LINE());
  Step capture_launch(StreamId stream, Line line = __builtin_LINE());
  Step launch_graph(GraphId graph, StreamId stream = {}, Line line = __builtin_LINE());
  Step copy(const Copy& copy, Line line = __builtin_LINE());
  Step copy_async(const Copy& copy, Line line = __builtin_LINE());
  Step memset(Location to, Line line = __builtin_LINE());
  Step host_function(StreamId stream = {}, Line line = __builtin_LINE());
  Step start_host_function(Step submitted);
  Step record(EventId event, StreamId stream = {}, Line line = __builtin_LINE());
  Step await(EventId event, StreamId stream = {}, Line line = __builtin_LINE());
  Step wait(Line line = __builtin_LINE());
  Step wait_for(StreamId stream, Line line = __builtin_LINE());
  Step wait_for(EventId event, Line line = __builtin_LINE());
  Step query(StreamId stream, Line line = __builtin_LINE());  // these three fail if the GPU is not there yet
  Step query(EventId event, Line line = __builtin_LINE());
  Step elapsed(EventId first, EventId second, Line line = __builtin_LINE());
  Step open_range(Line line = __builtin_LINE());
  Step other(CallKind kind, Time takes = 1us, Line line = __builtin_LINE());

  Call& operator[](Step step) { return trace_.calls[step.id]; }

  // Throws unless the trace is valid.
  [[nodiscard]] Trace trace() const;
  [[nodiscard]] Results results() const;

 private:
  struct Scope {
    std::string function;
    StackId caller;
    bool library = false;
  };

  Step add(CallKind kind, std::string_view name, Line line, StreamId stream = {}, Time takes = 1us);
  template <class Row>
  Step about(Step step, Id<Row> subject) {
    (*this)[step].set_subject(subject);
    return step;
  }
  StackId stack_at(Line line, std::string_view callee);
  void enter(Scope scope, const Body& body);
  [[nodiscard]] StreamId or_legacy(StreamId stream) const { return stream ? stream : legacy(); }
  [[nodiscard]] Time ready(StreamId stream) const;
  [[nodiscard]] Time context_ready() const;
  Time run(Step step, ActivityKind kind, Time takes, ShapeId shape = {}, Time late = {});
  Step transfer(const Copy& copy, bool async, Line line);
  Step block(Step step, Time until);
  Step poll(Step step, Time done);

  Observed observed_;
  Trace trace_;
  Interner intern_{trace_};
  Scope scope_{"main"};
  ThreadId thread_;
  ContextId context_;
  Time now_{};
  Table<Context, StreamId> legacy_;
  Table<Stream, Time> stream_done_;
  Table<Thread, Time> thread_free_;
  std::map<EventId, Time> event_done_;
  std::map<CallId, Time> host_function_starts_;
  std::map<std::tuple<StackId, Line, std::string>, StackId> stacks_;
  std::map<std::pair<Line, std::string>, FrameId> frames_;
  std::map<Shape, ShapeId> shapes_;
};

// The analysis of one recording of these processes.
Results results_of(std::vector<Trace> processes);

// A rule's findings, as "certain at 12, likely at 15". The line is the innermost frame's.
std::string found(const Program& program, std::string_view rule);
std::string certain_at(Step step);
std::string likely_at(Step step);
inline constexpr std::string_view kNothing = "nothing";

// The verdict on the line of a wait.
std::string verdict_on(const Program& program, Step wait);

// Throws unless the rule has exactly one finding.
Finding only(const Program& program, std::string_view rule);

}  // namespace kerntime::test
