#include "formats/profile/profile.hpp"

#include <cctype>

#include "base/names.hpp"

namespace kerntime {
namespace {

template <class Map, class Row, class Make>
Id<Row> row_for(Map& known, const typename Map::key_type& key, Table<Row>& table, Make make) {
  const auto [entry, added] = known.try_emplace(key);
  if (added) entry->second = table.add(make());
  return entry->second;
}

// Without the counters that would make each run of a range a range of its own.
std::string_view range_name(std::string_view name) {
  if (name.starts_with(kProfilerStep)) return kProfilerStep;
  for (const std::string_view counter : {", seq = ", ", op_id = ", ", sizes = "})
    name = name.substr(0, name.find(counter));
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789 _-#:=") + 1);
  std::string last_word(stem.substr(stem.find_last_of(" _-/:") + 1));
  for (char& c : last_word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool is_counted = std::isdigit(static_cast<unsigned char>(name.empty() ? ' ' : name.back())) != 0 &&
                          is_any_of(last_word, {"step", "iter", "iteration", "batch", "epoch", "round", "frame"});
  return is_counted ? stem : name;
}

}  // namespace

std::size_t Profile::ShapeHash::operator()(const Shape& shape) const {
  std::size_t hash = shape.kernel.index();
  for (const std::uint32_t size : shape.grid) hash = hash * 1'000'003 + size;
  return hash;
}

ThreadId Profile::thread(std::int64_t pid, std::int64_t tid) {
  return row_for(threads_, {pid, tid}, trace.threads, [&] { return Thread{static_cast<std::int32_t>(tid)}; });
}

ContextId Profile::context(std::int64_t device, std::int64_t handle) {
  return row_for(contexts_, {device, handle}, trace.contexts, [&] {
    const auto make = [&] { return Device{static_cast<std::int32_t>(device)}; };
    return Context{row_for(devices_, device, trace.devices, make), static_cast<std::uint64_t>(handle)};
  });
}

StreamId Profile::stream(ContextId context, std::int64_t handle) {
  return row_for(streams_, {context, handle}, trace.streams, [&] {
    return Stream{context, StreamKind::non_blocking, static_cast<std::uint64_t>(handle)};
  });
}

ShapeId Profile::shape(const Shape& shape) {
  return row_for(shapes_, shape, trace.shapes, [&] { return shape; });
}

FrameId Profile::frame(const Frame& frame) {
  return row_for(frames_, {frame.function, frame.file, frame.line, frame.offset, frame.module, frame.language},
                 trace.frames, [&] { return frame; });
}

StackId Profile::stack(FrameId frame, StackId caller) {
  return row_for(stacks_, std::uint64_t{caller.index()} << 32U | frame.index(), trace.stacks, [&] {
    return Stack{frame, caller};
  });
}

void Profile::add_range(std::string_view name, ThreadId thread, Time start, Time end) {
  if (name.empty() || end <= start) return;
  const bool is_operator = name.starts_with("aten::");  // from PyTorch's emit_nvtx()
  const Frame named{.language = is_operator ? Language::operation : Language::range,
                    .function = intern(range_name(name))};
  (is_operator ? operations : ranges).push_back({start, end, frame(named), thread});
}

void Profile::add_overhead(std::string_view name, Time start, Time end) {
  const bool loads = contains_any(name, {"Loading", "Compiler", "JIT"});
  // A flush runs on a thread of its own, and a full command buffer is the program's doing.
  if (!loads && !contains_any(name, {"Buffer Request", "Instrumentation", "Resource"})) return;
  work.push_back({.start = start, .end = end, .kind = loads ? ActivityKind::loading : ActivityKind::probe_cost});
}

}  // namespace kerntime
