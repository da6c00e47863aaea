// The model of a run: what was observed, and never a verdict on it.
//
// Recordings store these enumerations by number. Add values at the end, and never renumber.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/units.hpp"
#include "trace/gaps.hpp"
#include "trace/id.hpp"

namespace kerntime {

struct Text {
  std::string value;
};
using TextId = Id<Text>;

struct Module {
  TextId path, build_id;
  bool own = false;     // the program's own code, whose clock reads were recorded
  TextId cycle_reader;  // a function of it that reads the processor's cycle counter, which cannot be recorded
};
using ModuleId = Id<Module>;

// Those after `python` are found only in another profiler's trace, where they stand in for the frames that it lacks.
enum class Language : std::uint8_t { native, python, builtin, operation, range, entry };

// One function's part in a stack. An inlined function has a frame of its own, at its host's offset.
struct Frame {
  Language language = Language::native;
  ModuleId module;
  std::uint64_t offset = 0;  // the return address, in the module's own addresses; for Python, a hash of its place
  TextId function, file;
  std::uint32_t line = 0;  // 0 if unknown
  bool inlined = false;
  TextId next_calls;  // where a clock read has no line: the functions that the code after it calls, one to a line
  // It ended in a jump, so it was no longer on the stack and has its caller's offset. With no module, it is unknown.
  bool tail_call = false;
};
using FrameId = Id<Frame>;

// A frame and the stack of its caller, which has a lower id.
struct Stack {
  FrameId frame;
  Id<Stack> caller;
};
using StackId = Id<Stack>;

struct SourceLine {
  TextId file;
  std::uint32_t line = 0;
  TextId text;
};

// A file that the clocks were followed through. The digest tells whether the one on disk is still the same.
struct SourceFile {
  std::string file;
  std::uint32_t digest = 0;
  bool is_python = false;
};

// Such a file itself. Recordings do not store it.
struct WholeSource {
  std::string file, path, text;  // as frames name it, and where it was found
  bool is_python = false;
};

// A file that some lines are kept of. A patch is only for a file with this digest_of_lines().
struct QuotedFile {
  std::string file;
  std::uint32_t digest = 0;
};

struct Device {
  std::int32_t ordinal = 0;
  TextId name;
  std::int32_t major = 0, minor = 0, multiprocessors = 0, threads_per_multiprocessor = 0, driver_version = 0;
  std::uint64_t link_rate = 0;  // bytes a second each way between it and the host; 0 if unknown
};
using DeviceId = Id<Device>;

inline double threads_held_by(const Device& device) {
  return 1.0 * device.multiprocessors * device.threads_per_multiprocessor;
}

// The driver reuses handles and addresses. Each life of one is a row of its own in the tables below.

struct Context {
  DeviceId device;
  std::uint64_t handle = 0;
};
using ContextId = Id<Context>;

enum class StreamKind : std::uint8_t { legacy, per_thread, blocking, non_blocking, unknown };

struct Stream {
  ContextId context;
  StreamKind kind = StreamKind::legacy;
  std::uint64_t handle = 0;
};
using StreamId = Id<Stream>;

struct Event {
  std::uint64_t handle = 0;
  bool seen_created = true;
};
using EventId = Id<Event>;

struct Graph {
  std::uint64_t handle = 0;
  bool touches_host = true;  // it has host functions, copies to or from the host, or nodes of another kind
  bool empty = false;        // it has nothing to run
  // What its kernels were given when it was made. None if it was changed afterwards.
  std::uint32_t first_argument = 0, arguments = 0;
};
using GraphId = Id<Graph>;

struct Thread {
  std::int32_t tid = 0;
};
using ThreadId = Id<Thread>;

enum class Memory : std::uint8_t { unknown, pageable, pinned, managed, device };

inline bool is_on_host(Memory memory) { return memory == Memory::pageable || memory == Memory::pinned; }

struct Allocation {
  std::uint64_t address = 0, bytes = 0;
  Memory memory = Memory::device;
};
using AllocationId = Id<Allocation>;

struct Location {
  std::uint64_t address = 0;
  Memory memory = Memory::unknown;
  AllocationId allocation;
};

// The memory that a copy, a memset or a host access touches.
struct Transfer {
  Location to, from;
  std::uint64_t bytes = 0;

  // The rate of the memory or the link sets the pace of such a copy, and not the cost of starting it.
  [[nodiscard]] bool is_large() const { return bytes >= 1U << 20U; }
};
using TransferId = Id<Transfer>;

struct Shape {
  TextId kernel;  // demangled; none where the driver could not say
  Dimensions grid{}, block{};
  std::uint32_t shared_bytes = 0;
  auto operator<=>(const Shape&) const = default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to
};
using ShapeId = Id<Shape>;

// One kernel node. They are listed for the graphs that kerntime may have recorded whole.
struct GraphKernel {
  GraphId graph;
  ShapeId shape;
};

inline double product(const Dimensions& sizes) { return 1.0 * sizes[0] * sizes[1] * sizes[2]; }
inline double threads_in(const Shape& shape) { return product(shape.grid) * product(shape.block); }

// What the kernel's signature says of a pointer. An extern "C" kernel's says nothing, and a volatile one is polled.
// A word in a struct is only known to look like one.
enum class Access : std::uint8_t { untyped, read_only, writable, polled, in_struct };

struct Argument {
  std::uint64_t address = 0;
  AllocationId allocation;
  Access access = Access::untyped;
};

// A shape with its pointer arguments. Equal launches share a row.
struct Launch {
  ShapeId shape;
  std::uint32_t first_argument = 0, arguments = 0;
  std::uint32_t in_structs = 0;  // further rows of arguments, after those
};
using LaunchId = Id<Launch>;

// What a clock or a pair of events told the program.
struct Reading {
  Time value{};
  std::int32_t clock = 0;  // a POSIX clock id
  EventId first, second;
  // For a clock of CPU time: how often the thread had gone to sleep by then, and how often it was taken off its core.
  std::uint32_t sleeps = 0, preemptions = 0;

  [[nodiscard]] bool counts_cpu_time() const {
    return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  }
};
using ReadingId = Id<Reading>;

struct Range {
  TextId name;
};
using RangeId = Id<Range>;

// The comments give the table that a call's `subject` indexes.
enum class CallKind : std::uint8_t {
  other,
  start_up,
  load_code,
  unload_code,
  end_context,
  launch,        // launches
  launch_graph,  // graphs
  copy,          // transfers
  memset,        // transfers
  prefetch,
  host_function,
  host_function_start,  // calls: the host_function that it runs
  record_event,         // events
  await_event,          // events
  wait_device,
  wait_stream,
  wait_event,  // events
  query_stream,
  query_event,   // events
  elapsed_time,  // readings
  allocate,      // allocations
  free,          // allocations, or none
  share,
  external_order,
  clock_read,     // readings
  create_thread,  // threads, or none
  join_thread,    // threads, or none
  open_range,     // ranges
  close_range,    // ranges
  host_access,    // transfers: `to` is the address touched; `from` and `bytes` are what is unwatched from then on
  opaque,         // not known to be harmless: it may depend on what has finished, and if async, submit work
};

enum class CallFlag : std::uint32_t {
  async = 1U << 0U,
  captured = 1U << 1U,             // a stream capture swallowed it, so it did not run
  strided = 1U << 2U,              // the bytes touched are not one known range
  whole_context = 1U << 3U,        // documented as ordered against every stream of the contexts involved
  early_start = 1U << 4U,          // it may start before the work ahead of it ends
  after_library_clock = 1U << 5U,  // a library read the clock since the thread's last call
  after_skipped_reads = 1U << 6U,  // clock reads before this one were left out
  printed = 1U << 7U,              // the driver wrote device printf output during the call
  unfinished = 1U << 8U,           // the program ended inside it
  in_graph = 1U << 9U,             // no call of its own: a node or an attribute of the launch next to it
  // Of a host access.
  writes = 1U << 10U,
  whole_range = 1U << 11U,  // a system call used all of `from` and `bytes`
  unwatched = 1U << 12U,    // no access is known, but one would not have been seen
  for_good = 1U << 13U,     // and that stays so until the memory is freed
  // In another profiler's trace.
  guessed = 1U << 14U,      // the trace does not say which stream, event or context it was about
  by_profiler = 1U << 15U,  // the wait with which the profiler ends
  // Of a launch or an upload.
  host_pointer = 1U << 16U,  // it may hand the GPU the address of ordinary host memory
  // Of a launch that a rerun watched.
  watched = 1U << 17U,       // all that it touches was seen
  stays_on_gpu = 1U << 18U,  // and the host can touch none of that
};

// CUDA's result codes, where one has a meaning of its own here.
using Result = std::int16_t;
inline constexpr Result kSuccess = 0, kNotReady = 600;

struct Call {
  CallKind kind = CallKind::other;
  Result result = kSuccess;
  std::uint32_t flags = 0;
  ThreadId thread;
  StackId stack;
  TextId name;
  ContextId context;
  StreamId stream;
  Id<void> subject;
  Time enter{}, exit{};

  [[nodiscard]] bool has(CallFlag flag) const { return (flags & static_cast<std::uint32_t>(flag)) != 0; }
  [[nodiscard]] bool is_from_cuda() const { return kind < CallKind::clock_read || kind == CallKind::opaque; }
  void set(CallFlag flag) { flags |= static_cast<std::uint32_t>(flag); }

  template <class Row>
  [[nodiscard]] Id<Row> about() const {
    return Id<Row>(subject.index());
  }
  template <class Row>
  void set_subject(Id<Row> id) {
    subject = Id<void>(id.index());
  }
};
using CallId = Id<Call>;

// Two submissions that touched the same bytes in a watched rerun, in which nothing ordered them.
struct Conflict {
  CallId first, second;
  std::uint64_t bytes = 0;
  bool first_writes = false, second_writes = false;
  bool may_signal = false;  // they have the means to order themselves, through a flag in memory
};

// Two clock reads whose values the source subtracts.
struct Subtraction {
  CallId start, stop;
  std::uint32_t subtraction = 0, place = 0;  // as in source/flow.hpp
  std::uint32_t callers = 0;                 // of the user's, outside the function in which the two values meet
  bool repeats = false;  // so it does for every read from the stop's stack, with the latest start of this subtraction
  bool is_exact = true;  // else they are neighbours in a list
};

// What the source does with the values that are read from one stack, as in source/flow.hpp.
enum class ReadUse : std::uint8_t { no_source, unused, consumed, lost, subtracted };

struct ClockUse {
  CallId read;
  ReadUse use = ReadUse::no_source;
};

// From `start` until the call, a library was at work for it on the host, as a compiler is before its code is loaded.
struct Prelude {
  CallId call;
  Time start{};
};

enum class ActivityKind : std::uint8_t { kernel, copy, memset, loading, probe_cost, whole_graph };

// Work on the GPU, or host time spent loading code or in the recorder itself.
struct Activity {
  ActivityKind kind = ActivityKind::kernel;
  CallId call;
  ShapeId shape;
  DeviceId device;
  Time start{}, end{};

  [[nodiscard]] bool on_gpu() const { return kind <= ActivityKind::memset || kind == ActivityKind::whole_graph; }
  // The last steps of a launch, through CUPTI's code. Every launch takes them, and a sample is timed.
  [[nodiscard]] bool is_return_path() const { return kind == ActivityKind::probe_cost && call; }
};
using ActivityId = Id<Activity>;

enum class MigrationKind : std::uint8_t { faults, to_gpu, to_host };

// The driver at work on managed memory: it serves a GPU's page faults, or moves pages.
struct Migration {
  MigrationKind kind = MigrationKind::faults;
  Time start{}, end{};
  std::uint64_t amount = 0;  // groups of faults, or bytes
};

// A function of the GPU's that was built with -G.
struct DebugKernel {
  TextId name;  // demangled
};

// A frame that a sample saw, and its caller, which has a lower id. These are apart from the frames of calls, so that no
// verdict on a call depends on chance.
struct SampledStack {
  Frame frame;
  Id<SampledStack> caller;
};
using SampledStackId = Id<SampledStack>;

// Where a thread was, between two CUDA calls and while no GPU worked.
struct HostSample {
  ThreadId thread;
  SampledStackId stack;  // none if it could not be read
  Time time{}, stands_for{};
};

enum class Aspect : std::uint8_t { calls, gpu_work, clock_reads, host_accesses };

// An aspect of the run was observed during this time.
struct Coverage {
  Aspect aspect = Aspect::calls;
  Time from{}, until = Time::max();
};

enum class NoticeKind : std::uint8_t {
  gpu_records_absent,
  gpu_records_yielded,
  gpu_records_dropped,
  unwrapped_entry,
  missed_entry,
  launch_blocking,
  module_changed,     // the file on disk is not the one that ran
  unknown_python,     // its frames could not be read
  launches_from_gpu,  // some kernels can launch work of their own, which leaves no record
  migrations_absent,
  sampling_refused,
  kernels_unwatched,  // how many whose order is in doubt, and why
};

// Something that limits what the trace can show.
struct Notice {
  NoticeKind kind = NoticeKind::gpu_records_absent;
  Time time{};
  std::uint64_t count = 0;
  TextId text;
};

enum class Profiler : std::uint8_t { pytorch, nsight_systems };

// The name of the range that PyTorch's profiler opens at each step().
inline constexpr std::string_view kProfilerStep = "ProfilerStep";

// Which runs of its Python callers, innermost first, and which profiler step a clock read belongs to. 0 is none.
struct ReadScope {
  std::array<std::uint32_t, 6> runs{};
  std::uint32_t step = 0;
};

// What keeps a trace's calls from being matched to its work, so that nothing can be judged.
enum class Flaw : std::uint8_t { none, merged, partial_tables };

// What only another profiler's trace has. Recordings do not store it.
struct Imported {
  Profiler profiler{};
  Flaw flaw = Flaw::none;
  Table<Reading, ReadScope> read_scopes;
};

// What is worked out as a trace is read. Recordings do not store it, and a table is empty where nothing is known.
struct Inferred {
  Table<Activity, StreamId> ran_on;  // where that is known apart from the work's call
  Table<Call, Time> prepared;        // a framework's time before a submission, since the thread's last call at most
  Table<Call, CallId> forward;   // for a call of a backward pass, one that the operator made which it differentiates
  Table<Call, char> attributed;  // an autograd thread made the call, and it now has the thread and lines of backward()
};

// One process, from its start or an exec to its end or the next exec.
struct Trace {
  std::string host, executable;
  std::int32_t pid = 0;
  std::optional<std::int32_t> rank, job_size;
  std::string mine;  // installed code that counts as the user's, as in wire/installed.hpp

  Table<Text> texts;
  Table<Module> modules;
  Table<Frame> frames;
  Table<Stack> stacks;
  Table<SourceLine> source_lines;
  Table<Device> devices;
  Table<Context> contexts;
  Table<Stream> streams;
  Table<Event> events;
  Table<Graph> graphs;
  Table<Thread> threads;
  Table<Allocation> allocations;
  Table<Transfer> transfers;
  Table<Shape> shapes;
  Table<GraphKernel> graph_kernels;
  Table<Argument> arguments;
  Table<Launch> launches;
  Table<Reading> readings;
  Table<Range> ranges;
  Table<Call> calls;            // in order of entry
  Table<Activity> activities;   // in order of start
  Table<Migration> migrations;  // the same
  Table<DebugKernel> debug_kernels;
  Table<SampledStack> sampled_stacks;
  Table<HostSample> samples;  // in order of time
  Table<Prelude> preludes;
  Table<Coverage> coverage;
  Table<Notice> notices;
  Table<SourceFile> source_files;
  Table<QuotedFile> quoted_files;
  Table<Subtraction> subtractions;
  Table<ClockUse> clock_uses;
  Table<Conflict> conflicts;
  std::vector<WholeSource> whole_sources;
  std::optional<Imported> imported;
  Inferred inferred;

  [[nodiscard]] std::string_view text(TextId id) const { return id ? std::string_view(texts[id].value) : ""; }
  [[nodiscard]] std::span<const Argument> arguments_of(const Call& launch) const;
  // Those and the ones in structs, or those of a graph's kernels.
  [[nodiscard]] std::span<const Argument> possible_pointers_of(const Call& launch) const;
  [[nodiscard]] ShapeId shape_of(const Call& launch) const;
  [[nodiscard]] StreamId stream_of(ActivityId activity) const;  // none if unknown
  [[nodiscard]] Time prepared(CallId call) const {
    return inferred.prepared.empty() ? Time(0) : inferred.prepared[call];
  }
  [[nodiscard]] CallId forward_of(CallId call) const {
    return call < inferred.forward.end_id() ? inferred.forward[call] : CallId();
  }
  [[nodiscard]] bool is_attributed(CallId call) const {
    return !inferred.attributed.empty() && inferred.attributed[call] != 0;
  }
  [[nodiscard]] bool covers(Aspect aspect) const;
  [[nodiscard]] const Coverage* window() const;  // the part of the run that was recorded, unless that is all of it
  [[nodiscard]] bool starts_late() const { return window() != nullptr && window()->from > Time(0); }
  // Work from before the window keeps the GPU busy in it, but is not the window's own.
  [[nodiscard]] bool is_left_over(const Activity& work) const { return !work.call && starts_late(); }
  [[nodiscard]] const Notice* notice(NoticeKind kind) const;
};

// A map from strings that can be asked with a view.
struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};
template <class Value>
using TextMap = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

// Gives equal strings one id, for whoever builds a trace.
class Interner {
 public:
  explicit Interner(Trace& trace) : trace_(trace) {}
  TextId operator()(std::string_view text);  // none for an empty string; throws an Error for a huge one

 private:
  Trace& trace_;
  TextMap<TextId> ids_;
};

// Another profiler's file, and what was wrong with it.
struct Source {
  std::string file;
  std::size_t mended = 0, skipped = 0, broken_tables = 0;
  bool cut_short = false;
};

// One start of a program, with every process that used CUDA.
struct Recording {
  static constexpr std::int32_t kUnknownStatus = -1;  // kerntime was killed before the program ended

  std::string command;
  std::string recorder;          // the version of kerntime
  std::int64_t started_at = 0;   // seconds since 1970
  std::int32_t exit_status = 0;  // 128 + N after signal N
  std::int32_t signal = 0;
  bool observed = true;  // the probe got into the program
  std::string stopped;   // why recording ended early, if it did
  std::vector<Gap> gaps;
  std::vector<Trace> processes;
  std::optional<Source> source;
};

}  // namespace kerntime
