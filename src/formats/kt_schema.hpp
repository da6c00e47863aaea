// The tables and columns of a recording, stated once for the writer and the reader.
//
// The format grows by addition alone. A new table or column is a line here, and a file that lacks it gets the field's
// default. A new kind or flag goes at the end of its list. Only a change of meaning needs a new kVersion, and a step in
// kt_migration.cpp.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "trace/trace.hpp"

namespace kerntime::kt {

inline constexpr std::int32_t kApplicationId = 0x6b74696d;  // "ktim"
inline constexpr std::int32_t kVersion = 2;

template <class T, class Row>
concept Is = std::same_as<std::remove_const_t<T>, Row>;

// Each `columns` calls `visit(name, field)` for every column of a row.

void columns(Is<Recording> auto& row, auto&& visit) {
  visit("command", row.command), visit("recorder", row.recorder), visit("started_at", row.started_at);
  visit("exit_status", row.exit_status), visit("signal", row.signal), visit("observed", row.observed);
  visit("stopped", row.stopped);
}
void columns(Is<Gap> auto& row, auto&& visit) { visit("kind", row.kind), visit("text", row.text); }
void columns(Is<Trace> auto& row, auto&& visit) {
  visit("host", row.host), visit("executable", row.executable), visit("pid", row.pid), visit("rank", row.rank);
  visit("mine", row.mine), visit("job_size", row.job_size);
}
void columns(Is<Text> auto& row, auto&& visit) { visit("value", row.value); }
void columns(Is<Module> auto& row, auto&& visit) {
  visit("path", row.path), visit("build_id", row.build_id), visit("own", row.own);
  visit("cycle_reader", row.cycle_reader);
}
void columns(Is<Frame> auto& row, auto&& visit) {
  visit("language", row.language), visit("module", row.module), visit("address", row.offset);
  visit("function", row.function), visit("file", row.file), visit("line", row.line), visit("inlined", row.inlined);
  visit("next_calls", row.next_calls), visit("tail_call", row.tail_call);
}
void columns(Is<Stack> auto& row, auto&& visit) { visit("frame", row.frame), visit("caller", row.caller); }
void columns(Is<SourceLine> auto& row, auto&& visit) {
  visit("file", row.file), visit("line", row.line), visit("text", row.text);
}
void columns(Is<Device> auto& row, auto&& visit) {
  visit("ordinal", row.ordinal), visit("name", row.name), visit("major", row.major), visit("minor", row.minor);
  visit("multiprocessors", row.multiprocessors), visit("threads_per_multiprocessor", row.threads_per_multiprocessor);
  visit("driver_version", row.driver_version), visit("link_rate", row.link_rate);
}
void columns(Is<Context> auto& row, auto&& visit) { visit("device", row.device), visit("handle", row.handle); }
void columns(Is<Stream> auto& row, auto&& visit) {
  visit("context", row.context), visit("kind", row.kind), visit("handle", row.handle);
}
void columns(Is<Event> auto& row, auto&& visit) {
  visit("handle", row.handle), visit("seen_created", row.seen_created);
}
void columns(Is<Graph> auto& row, auto&& visit) {
  visit("handle", row.handle), visit("touches_host", row.touches_host), visit("empty", row.empty);
  visit("first_argument", row.first_argument), visit("arguments", row.arguments);
}
void columns(Is<Thread> auto& row, auto&& visit) { visit("tid", row.tid); }
void columns(Is<Allocation> auto& row, auto&& visit) {
  visit("address", row.address), visit("bytes", row.bytes), visit("memory", row.memory);
}
void columns(Is<Transfer> auto& row, auto&& visit) {
  visit("to_address", row.to.address), visit("to_memory", row.to.memory), visit("to_allocation", row.to.allocation);
  visit("from_address", row.from.address), visit("from_memory", row.from.memory);
  visit("from_allocation", row.from.allocation), visit("bytes", row.bytes);
}
void columns(Is<Shape> auto& row, auto&& visit) {
  visit("kernel", row.kernel), visit("grid_x", row.grid[0]), visit("grid_y", row.grid[1]), visit("grid_z", row.grid[2]);
  visit("block_x", row.block[0]), visit("block_y", row.block[1]), visit("block_z", row.block[2]);
  visit("shared_bytes", row.shared_bytes);
}
void columns(Is<GraphKernel> auto& row, auto&& visit) { visit("graph", row.graph), visit("shape", row.shape); }
void columns(Is<Argument> auto& row, auto&& visit) {
  visit("address", row.address), visit("allocation", row.allocation), visit("access", row.access);
}
void columns(Is<Launch> auto& row, auto&& visit) {
  visit("shape", row.shape), visit("first_argument", row.first_argument), visit("arguments", row.arguments);
  visit("in_structs", row.in_structs);
}
void columns(Is<Reading> auto& row, auto&& visit) {
  visit("value_ns", row.value), visit("clock", row.clock), visit("first_event", row.first);
  visit("second_event", row.second), visit("sleeps", row.sleeps), visit("preemptions", row.preemptions);
}
void columns(Is<Range> auto& row, auto&& visit) { visit("name", row.name); }
void columns(Is<Call> auto& row, auto&& visit) {
  visit("kind", row.kind), visit("flags", row.flags), visit("result", row.result), visit("thread", row.thread);
  visit("stack", row.stack), visit("name", row.name), visit("context", row.context), visit("stream", row.stream);
  visit("subject", row.subject), visit("enter_ns", row.enter), visit("exit_ns", row.exit);
}
void columns(Is<Activity> auto& row, auto&& visit) {
  visit("kind", row.kind), visit("call", row.call), visit("shape", row.shape), visit("device", row.device);
  visit("start_ns", row.start), visit("end_ns", row.end);
}
void columns(Is<Migration> auto& row, auto&& visit) {
  visit("kind", row.kind), visit("start_ns", row.start), visit("end_ns", row.end), visit("amount", row.amount);
}
void columns(Is<DebugKernel> auto& row, auto&& visit) { visit("name", row.name); }
void columns(Is<SampledStack> auto& row, auto&& visit) { columns(row.frame, visit), visit("caller", row.caller); }
void columns(Is<HostSample> auto& row, auto&& visit) {
  visit("thread", row.thread), visit("stack", row.stack), visit("time_ns", row.time);
  visit("stands_for_ns", row.stands_for);
}
void columns(Is<Coverage> auto& row, auto&& visit) {
  visit("aspect", row.aspect), visit("from_ns", row.from), visit("until_ns", row.until);
}
void columns(Is<Notice> auto& row, auto&& visit) {
  visit("kind", row.kind), visit("time_ns", row.time), visit("count", row.count), visit("text", row.text);
}
void columns(Is<Prelude> auto& row, auto&& visit) { visit("call", row.call), visit("start_ns", row.start); }
void columns(Is<SourceFile> auto& row, auto&& visit) {
  visit("file", row.file), visit("digest", row.digest), visit("is_python", row.is_python);
}
void columns(Is<QuotedFile> auto& row, auto&& visit) { visit("file", row.file), visit("digest", row.digest); }
void columns(Is<Subtraction> auto& row, auto&& visit) {
  visit("start", row.start), visit("stop", row.stop), visit("subtraction", row.subtraction), visit("place", row.place);
  visit("callers", row.callers), visit("repeats", row.repeats), visit("is_exact", row.is_exact);
}
void columns(Is<ClockUse> auto& row, auto&& visit) { visit("read", row.read), visit("use", row.use); }
void columns(Is<Conflict> auto& row, auto&& visit) {
  visit("first", row.first), visit("second", row.second), visit("bytes", row.bytes);
  visit("first_writes", row.first_writes), visit("second_writes", row.second_writes),
      visit("may_signal", row.may_signal);
}

// Calls `visit(name, table)` for every table of a process.
void tables(Is<Trace> auto& trace, auto&& visit) {
  visit("texts", trace.texts), visit("modules", trace.modules), visit("frames", trace.frames);
  visit("stacks", trace.stacks), visit("source_lines", trace.source_lines), visit("devices", trace.devices);
  visit("contexts", trace.contexts), visit("streams", trace.streams), visit("events", trace.events);
  visit("graphs", trace.graphs), visit("threads", trace.threads), visit("allocations", trace.allocations);
  visit("transfers", trace.transfers), visit("shapes", trace.shapes), visit("arguments", trace.arguments);
  visit("launches", trace.launches), visit("readings", trace.readings), visit("ranges", trace.ranges);
  visit("calls", trace.calls), visit("activities", trace.activities), visit("coverage", trace.coverage);
  visit("notices", trace.notices), visit("preludes", trace.preludes), visit("source_files", trace.source_files);
  visit("subtractions", trace.subtractions), visit("clock_uses", trace.clock_uses);
  visit("graph_kernels", trace.graph_kernels), visit("migrations", trace.migrations);
  visit("debug_kernels", trace.debug_kernels), visit("sampled_stacks", trace.sampled_stacks);
  visit("samples", trace.samples), visit("quoted_files", trace.quoted_files), visit("conflicts", trace.conflicts);
}

// The words for each enumeration's values, in order.
template <class... Words>
constexpr auto words(Words... each) {
  return std::array<std::string_view, sizeof...(Words)>{each...};
}
constexpr auto names(Language /*of*/) { return words("native", "python"); }
constexpr auto names(StreamKind /*of*/) { return words("legacy", "per_thread", "blocking", "non_blocking", "unknown"); }
constexpr auto names(Memory /*of*/) { return words("unknown", "pageable", "pinned", "managed", "device"); }
constexpr auto names(Access /*of*/) { return words("untyped", "read_only", "writable", "polled", "in_struct"); }
constexpr auto names(ActivityKind /*of*/) {
  return words("kernel", "copy", "memset", "loading", "probe_cost", "whole_graph");
}
constexpr auto names(MigrationKind /*of*/) { return words("faults", "to_gpu", "to_host"); }
constexpr auto names(ReadUse /*of*/) { return words("no_source", "unused", "consumed", "lost", "subtracted"); }
constexpr auto names(Aspect /*of*/) { return words("calls", "gpu_work", "clock_reads", "host_accesses"); }
constexpr auto names(NoticeKind /*of*/) {
  return words("gpu_records_absent", "gpu_records_yielded", "gpu_records_dropped", "unwrapped_entry", "missed_entry",
               "launch_blocking", "module_changed", "unknown_python", "launches_from_gpu", "migrations_absent",
               "sampling_refused", "kernels_unwatched");
}
constexpr auto names(CallKind /*of*/) {
  return words("other", "start_up", "load_code", "unload_code", "end_context", "launch", "launch_graph", "copy",
               "memset", "prefetch", "host_function", "host_function_start", "record_event", "await_event",
               "wait_device", "wait_stream", "wait_event", "query_stream", "query_event", "elapsed_time", "allocate",
               "free", "share", "external_order", "clock_read", "create_thread", "join_thread", "open_range",
               "close_range", "host_access", "opaque");
}
static_assert(names(CallKind{}).size() == static_cast<std::size_t>(CallKind::opaque) + 1);
using kerntime::names;

// The word for each bit of calls.flags, lowest first.
inline constexpr auto kFlagNames =
    words("async", "captured", "strided", "whole_context", "early_start", "after_library_clock", "after_skipped_reads",
          "printed", "unfinished", "in_graph", "writes", "whole_range", "unwatched", "for_good", "guessed",
          "by_profiler", "host_pointer", "watched", "stays_on_gpu");
static_assert(1U << (kFlagNames.size() - 1) == static_cast<std::uint32_t>(CallFlag::stays_on_gpu));

template <class Row>
std::vector<const char*> column_names() {
  std::vector<const char*> found;
  const Row blank;
  columns(blank, [&](const char* name, const auto& /*field*/) { found.push_back(name); });
  return found;
}

// SQLite does not notice a changed byte inside a row. This does, over values in the order of writing.
// Each column has its own, so a reader can check the columns that it knows. Version 1 has one for the whole file.
class Checksum {
 public:
  void add(std::optional<std::int64_t> value) { mix(value ? static_cast<std::uint64_t>(*value) * 2 + 1 : 0); }
  void add(std::string_view text) {
    for (const char c : text) mix(static_cast<unsigned char>(c));
    mix(text.size());
  }
  [[nodiscard]] std::int64_t value() const { return static_cast<std::int64_t>(state_); }

 private:
  void mix(std::uint64_t word) {
    state_ = (state_ ^ word) * 0x9E3779B97F4A7C15ULL;
    state_ ^= state_ >> 32U;
  }
  std::uint64_t state_ = 1;
};

}  // namespace kerntime::kt
