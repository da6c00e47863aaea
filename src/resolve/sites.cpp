#include "resolve/sites.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "resolve/semantics.hpp"
#include "resolve/stack_walker.hpp"

namespace kerntime {
namespace {

template <class Key, class Value>
Value number_in(std::map<Key, Value>& numbers, Key key) {
  return numbers.try_emplace(std::move(key), numbers.size()).first->second;
}

}  // namespace

Sites::Sites(const Trace& trace) : trace_(trace), source_(trace), packages_(trace), entry_of_(trace.stacks.size()) {
  std::map<std::tuple<TextId, ModuleId, std::uint64_t>, PositionId> positions;
  for (const Frame& frame : trace.frames) {
    const TextId name = frame.language != Language::native ? frame.function : TextId();
    positions_.add(number_in(positions, frame.file ? std::tuple(frame.file, ModuleId(), std::uint64_t{frame.line})
                                                   : std::tuple(name, frame.module, frame.offset)));
  }

  entries_.add({.site = number_in(sites_, {}),
                .path = number_in(paths_, {}),
                .trail = number_in(trails_, {})});  // for calls with no stack
  const StackWalker walker(trace, packages_, source_);
  Table<Thread, CallId> last_launch(trace.threads.size());
  Table<Thread, const Call*> last_work(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.stack && !entry_of_[call.stack] && !call.has(CallFlag::in_graph)) {
      const CallId launch = last_launch[call.thread];
      add_entry(id, walker.origin_of(call, launch ? &trace.calls[launch] : nullptr, last_work[call.thread]), launch);
    }
    if (is_launch(call)) last_launch[call.thread] = id;
    if (is_launch(call) || call.kind == CallKind::copy) last_work[call.thread] = &call;
  }
}

void Sites::add_entry(CallId call, Origin origin, CallId previous_launch) {
  std::vector<PositionId> callers;
  callers.reserve(origin.frames.size());
  for (const FrameId frame : origin.frames) callers.push_back(positions_[frame]);
  const SiteId site = number_in(sites_, {callers.empty() ? PositionId() : callers.front(), label_of(call, origin)});
  const PathId path = number_in(paths_, {site, callers});
  const TrailId trail = number_in(
      trails_, {path, origin.package_frame ? positions_[origin.package_frame] : PositionId(), origin.modules});
  entry_of_[trace_.calls[call].stack] = entries_.add({std::move(origin), site, path, trail, previous_launch});

  for (std::size_t frame = 0; frame < callers.size(); ++frame) {
    auto& calls = siblings_[{trace_.frames[this->origin(call).frames[frame]].function, callee(call, frame)}];
    if (std::ranges::count(calls, callers[frame]) == 0) calls.push_back(callers[frame]);
  }
}

// What tells apart the sites at one position.
std::string Sites::label_of(CallId call, const Origin& origin) const {
  if (origin.frames.empty()) return origin.api;
  const Frame& frame = trace_.frames[origin.frames.front()];
  if (frame.language != Language::native) {
    const ShapeId shape = origin.direct ? trace_.shape_of(trace_.calls[call]) : ShapeId();
    return fmt::format("{} {} {}", origin.api, origin.within, shape ? trace_.shapes[shape].kernel.index() : 0);
  }
  // In a stripped program the innermost frames may be the runtime's, so only the whole stack will do.
  return !frame.function && !frame.file ? std::to_string(trace_.calls[call].stack.index()) : origin.api;
}

std::string Sites::function_name(const Frame& frame) const {
  const std::string_view function = trace_.text(frame.function);
  return frame.language == Language::native ? short_name(function) : std::string(function);
}

const Sites::Entry& Sites::entry(CallId call) const {
  const StackId stack = trace_.calls[call].stack;
  return stack && entry_of_[stack] ? entries_[entry_of_[stack]] : entries_.front();
}

Framework Sites::framework(CallId place, CallId work) const {
  const bool is_native = !is_placed(place) || trace_.frames[origin(place).frames.front()].language == Language::native;
  return is_native ? Framework::cuda : origin(work).framework;
}

Called Sites::work_of(CallId call) const {
  const Call& row = trace_.calls[call];
  const Origin& from = origin(call);
  if (row.kind == CallKind::launch_graph) return {Called::Kind::graph};
  if (row.kind != CallKind::launch || (!from.direct && !from.frames.empty() && !from.api.empty()))
    return {Called::Kind::function, from.api.empty() ? std::string(trace_.text(row.name)) : from.api};
  const ShapeId shape = trace_.shape_of(row);
  return {Called::Kind::kernel, shape ? short_name(trace_.text(trace_.shapes[shape].kernel)) : ""};
}

Called Sites::callee(CallId call, std::size_t frame) const {
  const Origin& from = origin(call);
  const CallKind kind = trace_.calls[call].kind;
  if (frame > 0) return {Called::Kind::users_function, function_name(trace_.frames[from.frames[frame - 1]])};
  if (kind == CallKind::host_access) return {Called::Kind::memory_access};
  if (kind == CallKind::launch && from.direct) return {Called::Kind::launch, work_of(call).name};
  return from.api.empty() ? work_of(call) : Called{Called::Kind::function, from.api};
}

CallName Sites::counted(CallId call, std::size_t frame) const {
  using Holder = CallName::Holder;
  CallName name{.form = CallName::Form::counted, .called = callee(call, 0), .within = origin(call).within};
  if (!is_placed(call)) return name;
  const FrameId id = origin(call).frames[frame];
  const Frame& holder = trace_.frames[id];
  name.file = trace_.text(holder.file);
  if (!holder.function) {
    name.holder = holder.language == Language::native ? Holder::nameless_function : Holder::nameless_range;
    return name;
  }
  name.holder = holder.language == Language::range    ? Holder::range
                : holder.language == Language::python ? Holder::python_function
                                                      : Holder::function;
  name.function = function_name(holder);
  name.called = callee(call, frame);
  if (frame > 0) name.within.clear();
  if (const auto found = siblings_.find({holder.function, name.called});
      found != siblings_.end() && found->second.size() > 1)
    name.nth = static_cast<std::size_t>(std::ranges::find(found->second, positions_[id]) - found->second.begin());
  return name;
}

std::vector<std::uint32_t> Sites::possible_lines(CallId call) const {
  if (origin(call).spelled.empty()) return {};
  const Frame& frame = trace_.frames[origin(call).frames.front()];
  return source_.lines_that_call(frame.file, trace_.text(frame.function), frame.line, origin(call).spelled);
}

// The function's source gives the line, if only one in it can have made the call.
void Sites::find_line(CallId call, End end, SourceFrame& found) const {
  const Frame& frame = trace_.frames[origin(call).frames.front()];
  const std::vector<std::uint32_t> lines = possible_lines(call);
  if (lines.size() != 1 && (lines.size() != 2 || end == End::neither)) return;
  found.line = end == End::stop ? lines.back() : lines.front();
  found.text = source(frame.file, found.line);
  found.text_above = source(frame.file, found.line - 1);
  found.whole_function = false;
}

Place Sites::place(CallId call, std::size_t key_frame, End end) const {
  const Entry& at = entry(call);
  Place place{.call = at.origin.api, .name = counted(call, key_frame), .key_frame = key_frame, .example = call};
  // An imported site may stand for many lines, so what came before one of them says little.
  if (at.previous_launch && is_placed(call) && !trace_.imported && !is_launch(trace_.calls[call]) &&
      site(at.previous_launch) != at.site) {
    place.name.after = work_of(at.previous_launch);
  }
  for (const FrameId id : at.origin.frames) {
    const Frame& frame = trace_.frames[id];
    if (frame.language == Language::range && !frame.function) continue;
    place.stack.push_back({std::string(trace_.text(frame.file)), function_name(frame),
                           std::string(source(frame.file, frame.line)), frame.file ? frame.line : 0,
                           std::string(source(frame.file, frame.line - 1)), frame.file && !has_own_line(frame)});
  }
  for (SourceFrame& frame : place.stack) {
    if (frame.whole_function) frame.text = frame.text_above = "";
  }
  if (!at.origin.spelled.empty()) find_line(call, key_frame == 0 ? end : End::neither, place.stack.front());
  return place;
}

SourceFrame Sites::installed_frame(FrameId id) const {
  const Frame& frame = trace_.frames[id];
  return {.file = std::string(trace_.text(frame.file)),
          .function = function_name(frame),
          .line = frame.line,
          .whole_function = !has_own_line(frame)};
}

CallName Sites::what(CallId call) const { return {.form = CallName::Form::what, .called = work_of(call)}; }

CallName Sites::where(CallId call, CallId from, std::size_t key_frame) const {
  CallName name = counted(call, key_frame);
  name.form = CallName::Form::where;
  if (!is_placed(call)) return name;
  const Frame& frame = trace_.frames[origin(call).frames[key_frame]];
  name.line = has_own_line(frame) ? frame.line : 0;
  name.file_is_plain = from && is_placed(from) && std::ranges::all_of(origin(from).frames, [&](FrameId other) {
                         return !trace_.frames[other].file || trace_.frames[other].file == frame.file;
                       });
  return name;
}

CallName Sites::name(CallId call, CallId from) const {
  CallName name = where(call, from);
  if (is_launch(trace_.calls[call]) && (origin(call).direct || !is_placed(call) || origin(call).api.empty())) {
    name.form = name.function.empty() ? CallName::Form::what : CallName::Form::launched;
  } else if (is_placed(call) && name.line == 0) {
    return counted(call, 0);
  } else {
    name.form = CallName::Form::at;
  }
  name.called = work_of(call);
  return name;
}

}  // namespace kerntime
