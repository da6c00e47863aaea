#include "formats/profile/stacks.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/sorting.hpp"

namespace kerntime {

bool StackBuilder::Cursor::move_to(Time time) {
  bool changed = std::erase_if(open, [&](const Scope* scope) { return scope->end < time; }) != 0;
  for (; !ahead.empty() && ahead.front().start <= time; ahead = ahead.subspan(1)) {
    if (ahead.front().end < time) continue;
    open.push_back(&ahead.front());
    if (open.size() > limits::kStackDepth) throw Error("its calls or ranges are nested more than 4,096 deep");
    changed = true;
  }
  return changed;
}

StackBuilder::StackBuilder(Profile& profile)
    : profile_(profile), walks_(profile.trace.threads.size()), nameless_(profile.frame({.language = Language::range})) {
  const auto deal = [&](std::vector<Scope>& scopes, Cursor Walk::*cursor) {
    sort_runs(scopes, [](const Scope& a, const Scope& b) {
      return std::tie(a.thread, a.start, b.end) < std::tie(b.thread, b.start, a.end);
    });
    for (auto first = scopes.begin(); first != scopes.end();) {
      const auto last = std::ranges::upper_bound(first, scopes.end(), first->thread, {}, &Scope::thread);
      (walks_[first->thread].*cursor).ahead = {first, last};
      first = last;
    }
  };
  deal(profile.functions, &Walk::functions);
  deal(profile.operations, &Walk::operations);
  deal(profile.ranges, &Walk::ranges);
}

bool StackBuilder::is_built_in(const Scope& operation) const {
  return profile_.trace.text(profile_.trace.frames[operation.frame].function).starts_with("aten::");
}

void StackBuilder::move_to(const Profile::ApiCall& call) {
  // Times may be whole microseconds, so only the middle of a call is sure to lie in what made it.
  const Time middle = call.start + (call.end - call.start) / 2;
  walk_ = &walks_[call.thread];
  chain_ = call.chain;
  bool changed = !walk_->stack;
  for (Cursor* cursor : {&walk_->functions, &walk_->operations, &walk_->ranges}) changed |= cursor->move_to(middle);
  if (changed) restack(*walk_);
}

void StackBuilder::restack(Walk& walk) {
  const Time called = walk.functions.open.empty() ? Time::min() : walk.functions.open.back()->start;
  const Scope* place = walk.ranges.open.empty() ? nullptr : walk.ranges.open.back();
  walk.operation = nullptr;
  for (const Scope* scope : walk.operations.open) {
    if (walk.operation != nullptr && is_built_in(*walk.operation)) break;
    if (walk.operation != nullptr && (place == nullptr || walk.operation->start >= place->start))
      place = walk.operation;
    if (scope->start >= called) walk.operation = scope;
  }
  walk.stack = profile_.stack(place != nullptr ? place->frame : nameless_, {});
  for (const Scope* scope : walk.functions.open) walk.stack = profile_.stack(scope->frame, walk.stack);
  if (walk.operation != nullptr) walk.stack = profile_.stack(walk.operation->frame, walk.stack);
}

StackId StackBuilder::stack(TextId entry_point, TextId kernel) {
  const Trace& trace = profile_.trace;
  std::vector<FrameId> chain;
  for (StackId at = chain_; at; at = trace.stacks[at].caller) chain.push_back(trace.stacks[at].frame);
  StackId stack = walk_->stack;
  for (; !chain.empty(); chain.pop_back()) stack = profile_.stack(chain.back(), stack);

  if (walk_->operation != nullptr || chain_) kernel = {};
  FrameId& entry = entries_[std::uint64_t{kernel.index()} << 32U | entry_point.index()];
  if (!entry) entry = profile_.frame({.language = Language::entry, .offset = kernel.index(), .function = entry_point});
  return profile_.stack(entry, stack);
}

std::optional<Time> StackBuilder::operator_start() const {
  return walk_->operation != nullptr && is_built_in(*walk_->operation) ? std::optional(walk_->operation->start)
                                                                       : std::nullopt;
}

ReadScope StackBuilder::read_scope() const {
  const Trace& trace = profile_.trace;
  ReadScope scope;
  std::size_t depth = 0;
  for (auto at = walk_->functions.open.rbegin(); at != walk_->functions.open.rend() && depth < scope.runs.size();
       ++at) {
    scope.runs.at(depth++) = static_cast<std::uint32_t>(*at - profile_.functions.data()) + 1;
  }
  for (const Scope* range : walk_->ranges.open) {
    if (trace.text(trace.frames[range->frame].function) != kProfilerStep) continue;
    scope.step = static_cast<std::uint32_t>(range - profile_.ranges.data()) + 1;
  }
  return scope;
}

}  // namespace kerntime
