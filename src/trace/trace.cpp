#include "trace/trace.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace kerntime {

std::span<const Argument> Trace::arguments_of(const Call& launch) const {
  if (launch.kind != CallKind::launch || !launch.subject) return {};
  const Launch& row = launches[launch.about<Launch>()];
  return std::span<const Argument>(arguments).subspan(row.first_argument, row.arguments);
}

std::span<const Argument> Trace::possible_pointers_of(const Call& launch) const {
  const std::span<const Argument> all(arguments);
  if (launch.kind == CallKind::launch_graph && launch.subject) {
    const Graph& row = graphs[launch.about<Graph>()];
    return all.subspan(row.first_argument, row.arguments);
  }
  if (launch.kind != CallKind::launch || !launch.subject) return {};
  const Launch& row = launches[launch.about<Launch>()];
  return all.subspan(row.first_argument, row.arguments + row.in_structs);
}

ShapeId Trace::shape_of(const Call& launch) const {
  return launch.kind == CallKind::launch && launch.subject ? launches[launch.about<Launch>()].shape : ShapeId{};
}

StreamId Trace::stream_of(ActivityId activity) const {
  if (!inferred.ran_on.empty()) return inferred.ran_on[activity];
  return activities[activity].call ? calls[activities[activity].call].stream : StreamId();
}

bool Trace::covers(Aspect aspect) const { return std::ranges::count(coverage, aspect, &Coverage::aspect) != 0; }

const Coverage* Trace::window() const {
  const auto part = std::ranges::find(coverage, Aspect::calls, &Coverage::aspect);
  const bool limited = part != coverage.end() && (part->from > Time(0) || part->until != Time::max());
  return limited ? &*part : nullptr;
}

const Notice* Trace::notice(NoticeKind kind) const {
  const auto found = std::ranges::find(notices, kind, &Notice::kind);
  return found != notices.end() ? &*found : nullptr;
}

TextId Interner::operator()(std::string_view text) {
  if (text.empty()) return {};
  if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
  if (text.size() > limits::kName) throw Error("it holds a name of more than 1 MiB");
  const auto entry = ids_.emplace(text, trace_.texts.end_id()).first;
  return trace_.texts.add({entry->first});
}

}  // namespace kerntime
