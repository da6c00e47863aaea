// The probe's log: all that the probe and the analyser share.
//
// The runner names a folder in KERNTIME_LOG_DIR. Each process image that has something to say makes a folder in it,
// holding one log for the whole process and one for each thread that runs at a time. A log is a sequence of records,
// each a multiple of eight bytes, followed by zeros. A record's header is stored last, so a killed program leaves only
// whole records. Both sides come from one build, so the layout may change freely.
#pragma once

#include <array>
#include <cstdint>

namespace kerntime::wire {

inline constexpr const char* kLogDirVariable = "KERNTIME_LOG_DIR";
inline constexpr const char* kCuptiVariable = "KERNTIME_CUPTI";             // a path, or "none"
inline constexpr const char* kCuptiDirsVariable = "KERNTIME_CUPTI_SEARCH";  // folders, separated by colons
inline constexpr const char* kWholeGraphsVariable = "KERNTIME_WHOLE_GRAPHS";
inline constexpr const char* kWatchVariable = "KERNTIME_WATCH_MEMORY";
inline constexpr const char* kMineVariable = "KERNTIME_MINE";          // see installed.hpp
inline constexpr const char* kReplayerVariable = "KERNTIME_REPLAYER";  // a library that gets every call instead
inline constexpr const char* kProcessLog = "process.log";
inline constexpr const char* kThreadLogPrefix = "thread.";

// Empty files in the log folder. They need no disk space, so they can report that there is none.
inline constexpr const char* kLoadedMarker = "loaded";
inline constexpr const char* kDriverWantedMarker = "driver-wanted";
inline constexpr const char* kStoppedMarkerPrefix = "stopped.";  // then the errno

enum class Tag : std::uint16_t {
  end,
  // The process log.
  process,
  module,
  device,
  notice,
  window,
  activity,
  migration,
  mine,
  job,
  // Both.
  name,
  // A thread's log.
  thread,
  stack,
  python_frame,
  python_stack,
  context,
  kernel,
  call,
  launch,
  graph_event,
  graph_kernel,
  launch_event,
  host_pointer,
  probe_cost,
  return_path,
  prelude,
};

struct alignas(4) Header {
  Tag tag;
  std::uint16_t words;  // the whole record, in units of eight bytes
};

// A bool that any byte is a valid value of, since the program may have scribbled on it.
class Flag {
 public:
  Flag() = default;
  constexpr Flag(bool value) : byte_(value ? 1 : 0) {}
  constexpr explicit operator bool() const { return byte_ != 0; }

 private:
  std::uint8_t byte_;
};

inline constexpr std::size_t kWord = 8;
inline constexpr std::size_t kLongestText = 1 << 16;

// Followed by the executable's path.
struct alignas(kWord) Process {
  static constexpr Tag kTag = Tag::process;
  Header header;
  std::int32_t pid;
  std::int32_t rank;  // -1 outside a multi-rank job
  Flag watches_memory, reads_python;
};

struct alignas(kWord) Job {
  static constexpr Tag kTag = Tag::job;
  Header header;
  std::int32_t size;
};

// Followed by the value of kMineVariable.
struct alignas(kWord) Mine {
  static constexpr Tag kTag = Tag::mine;
  Header header;
};

// Who reads the clock from a module. A library may be timing for the program. CUDA and a framework's core never are.
enum class Owner : std::uint8_t { program, library, cuda, framework };

// Followed by the path.
struct alignas(kWord) Module {
  static constexpr Tag kTag = Tag::module;
  Header header;
  std::uint16_t id;
  Owner owner;
  std::uint8_t build_id_bytes;
  std::array<std::uint8_t, 32> build_id;
};

// Followed by the name.
struct alignas(kWord) Device {
  static constexpr Tag kTag = Tag::device;
  Header header;
  std::int32_t ordinal, major, minor, multiprocessors, threads_per_multiprocessor, driver_version;
  std::int32_t pci_domain, pci_bus, pci_device;
};

enum class NoticeKind : std::uint32_t {
  gpu_records_on,
  gpu_records_absent,   // the text says why
  gpu_records_yielded,  // the program took CUPTI
  gpu_records_dropped,  // `count` of them
  unwrapped_entry,      // the program was given an entry point that the probe does not know
  missed_entry,         // the program used one
  unknown_python,       // the text is its version
  launches_from_gpu,    // a module has code that launches kernels or graphs
  debug_kernel,         // the text is the mangled name of a function that was built with -G
  migrations_absent,    // the text says why
};

// Followed by a text.
struct alignas(kWord) Notice {
  static constexpr Tag kTag = Tag::notice;
  Header header;
  NoticeKind kind;
  std::int64_t time;
  std::uint64_t count;
};

// The part of the run that is recorded, as far as it is known by now. See window.hpp.
struct alignas(kWord) Window {
  static constexpr Tag kTag = Tag::window;
  Header header;
  std::int64_t opens, closes;
};

enum class ActivityKind : std::uint32_t { kernel, copy, memset, loading, probe_cost, whole_graph };

// What CUPTI saw, on the monotonic clock.
struct alignas(kWord) Activity {
  static constexpr Tag kTag = Tag::activity;
  Header header;
  ActivityKind kind;
  std::int64_t start, end;
  std::uint16_t device, stream;  // the low bits of CUPTI's numbers
  std::uint32_t correlation, name, shared_bytes;
  std::array<std::uint32_t, 3> grid, block;
};

enum class MigrationKind : std::uint32_t { faults, to_gpu, to_host, to_gpu_for_fault };

// What the driver did for managed memory.
struct alignas(kWord) Migration {
  static constexpr Tag kTag = Tag::migration;
  Header header;
  MigrationKind kind;
  std::int64_t start, end;
  std::uint64_t amount;
};

// Followed by the text that `id` stands for from here on in this log.
struct alignas(kWord) Name {
  static constexpr Tag kTag = Tag::name;
  Header header;
  std::uint32_t id;
};

struct alignas(kWord) Thread {
  static constexpr Tag kTag = Tag::thread;
  Header header;
  std::int32_t tid;
  std::uint64_t pthread;
};

// Followed by `depth` return addresses, innermost first: a module's id above kModuleShift, the offset below.
struct alignas(kWord) Stack {
  static constexpr Tag kTag = Tag::stack;
  Header header;
  std::uint32_t id, depth;
};
inline constexpr int kModuleShift = 48;

struct alignas(kWord) PythonFrame {
  static constexpr Tag kTag = Tag::python_frame;
  Header header;
  std::uint32_t id, file, function, line;  // `file` and `function` are ids of names
  std::uint64_t mark;                      // what stands for it in a plan, as an offset does for native code
};

// The Stack `native`, or none, inside `depth` Python frames. Followed by their 32-bit ids, innermost first.
struct alignas(kWord) PythonStack {
  static constexpr Tag kTag = Tag::python_stack;
  Header header;
  std::uint32_t id, native, depth;
};

// The thread's current context, from here on.
struct alignas(kWord) Context {
  static constexpr Tag kTag = Tag::context;
  Header header;
  std::int32_t device;
  std::uint64_t handle;
};

// Followed by the mangled name.
struct alignas(kWord) Kernel {
  static constexpr Tag kTag = Tag::kernel;
  Header header;
  std::uint32_t id;
  std::uint64_t wide_parameters;  // bit i: parameter i is eight bytes wide, so launches carry its value
};

enum class Op : std::uint8_t {
  other,
  start_up,
  load_code,  // handle: the code's image, or 0
  unload_code,
  end_context,  // handle: the context, or 0 with the device in `other`
  launch,
  create_graph,  // handle: the executable graph
  change_graph,  // the same. other: 0, or an event node, with its new event in `bytes`
  change_node,   // the same, where no event can change
  launch_graph,
  copy,    // handle: destination, other: source
  memset,  // handle: destination
  prefetch,
  host_function,        // handle: a token
  host_function_start,  // the same token
  create_stream,
  create_event,
  record_event,  // handle: the event. other: with kContextStream, the context, or 0 for the current one
  await_event,   // the same
  wait_device,   // handle: the context, or 0 for the current one
  wait_stream,
  wait_event,
  query_stream,
  query_event,
  elapsed_time,  // handle: the second event, other: the first, bytes: the result in nanoseconds
  allocate,      // handle: the address
  free,
  share,           // memory or an event is given to, or taken from, another process
  external_order,  // orders work by means that the probe cannot follow
  opaque,          // see entry_classes.hpp. With kAsync, it may submit work
  begin_capture,
  end_capture,
  start_profile,
  stop_profile,
  clock_read,     // handle: the clock, bytes: the reading in nanoseconds, other: sleeps << 32 | preemptions
  create_thread,  // handle: the pthread_t
  join_thread,
  open_range,  // handle: 0 for a pushed range, else its id. other: the id of its name
  close_range,
  host_access,  // handle: the address. other and bytes: what is open from now on, or with kWholeRange, what was used
};

constexpr bool is_explicit_wait(Op op) {
  return op == Op::wait_device || op == Op::wait_stream || op == Op::wait_event;
}
constexpr bool is_poll(Op op) { return op == Op::query_stream || op == Op::query_event; }

// The calls by which a rerun recognises the situation of a wait. See plan.hpp.
constexpr bool shapes_situation(Op op) {
  return op == Op::launch || op == Op::launch_graph || op == Op::copy || op == Op::memset || op == Op::host_function ||
         op == Op::record_event || op == Op::await_event || op == Op::free;
}

enum class Memory : std::uint8_t { unknown, pageable, pinned, managed, device };

namespace flag {
inline constexpr std::uint16_t kAsync = 1U << 0U;
inline constexpr std::uint16_t kCaptured = 1U << 1U;
inline constexpr std::uint16_t kStrided = 1U << 2U;       // the bytes touched are not one known range
inline constexpr std::uint16_t kWholeContext = 1U << 3U;  // ordered against every stream of the context
inline constexpr std::uint16_t kNonBlocking = 1U << 4U;
inline constexpr std::uint16_t kEarlyStart = 1U << 5U;   // programmatic dependent launch
inline constexpr std::uint16_t kTouchesHost = 1U << 6U;  // a graph with host functions or host copies
inline constexpr std::uint16_t kAfterLibraryClock = 1U << 7U;
inline constexpr std::uint16_t kAfterSkippedReads = 1U << 8U;
inline constexpr std::uint16_t kPrinted = 1U << 9U;  // the driver wrote device printf output during the call
inline constexpr std::uint16_t kWrites = 1U << 10U;
inline constexpr std::uint16_t kWholeRange = 1U << 11U;
inline constexpr std::uint16_t kUnwatched = 1U << 12U;      // no access is known, but one would not be seen
inline constexpr std::uint16_t kForGood = 1U << 13U;        // and that is so until the memory is freed
inline constexpr std::uint16_t kEmpty = 1U << 14U;          // a graph with nothing to run
inline constexpr std::uint16_t kLaunchesBlock = 1U << 15U;  // CUDA started with CUDA_LAUNCH_BLOCKING set
}  // namespace flag

// Stream handles as the driver defines them. Handle 0 is logged as one of the two, so 0 means "no stream".
inline constexpr std::uint64_t kLegacyStream = 1, kPerThreadStream = 2;
inline constexpr std::uint64_t kContextStream = 3;  // stands for all of a context's streams

struct Operands {
  std::uint64_t handle, other, bytes;
  Memory memory, other_memory;
};

// Followed by Operands, unless it is a launch. `exit` stays 0 if the call never returns.
struct alignas(kWord) Call {
  static constexpr Tag kTag = Tag::call;
  Header header;
  Op op;
  std::uint16_t flags;
  std::uint32_t name, stack, correlation;
  std::int32_t result;
  std::int64_t enter, exit;
  std::uint64_t stream;
};

// Describes the launch before it. Followed by the values of the kernel's wide parameters, and then by those words of
// its structs that could be addresses.
struct alignas(kWord) Launch {
  static constexpr Tag kTag = Tag::launch;
  Header header;
  std::uint32_t kernel, shared_bytes;
  std::array<std::uint32_t, 3> grid, block;
};

// How long the launch before it took to return, once CUPTI had reported its end. Only a sample of launches has one.
struct alignas(kWord) ReturnPath {
  static constexpr Tag kTag = Tag::return_path;
  Header header;
  std::uint32_t nanoseconds;
};

// The graph made by the call before it records, or waits for, this event.
struct alignas(kWord) GraphEvent {
  static constexpr Tag kTag = Tag::graph_event;
  Header header;
  Flag records;
  std::uint64_t node, event;
};

// The graph made by the call before it has this kernel. Followed by values, as a Launch is.
struct alignas(kWord) GraphKernel {
  static constexpr Tag kTag = Tag::graph_kernel;
  Header header;
  Flag is_listed;  // the graph may be recorded whole, with no record of this kernel
  std::uint32_t kernel, shared_bytes;
  std::array<std::uint32_t, 3> grid, block;
};

// An attribute of the launch before it records this event.
struct alignas(kWord) LaunchEvent {
  static constexpr Tag kTag = Tag::launch_event;
  Header header;
  std::uint64_t event;
};

// The launch or upload before it holds the address of ordinary host memory.
struct alignas(kWord) HostPointer {
  static constexpr Tag kTag = Tag::host_pointer;
  Header header;
};

// A library had been at work since `start` for the call before it. See probe/prelude.hpp.
struct alignas(kWord) Prelude {
  static constexpr Tag kTag = Tag::prelude;
  Header header;
  std::int64_t start;
};

// Time that the probe took from this thread on one of its slow paths.
struct alignas(kWord) ProbeCost {
  static constexpr Tag kTag = Tag::probe_cost;
  Header header;
  std::int64_t start, end;
};

}  // namespace kerntime::wire
