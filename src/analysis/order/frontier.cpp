#include "analysis/order/frontier.hpp"

#include <algorithm>
#include <map>

namespace kerntime {

void raise(Frontier& frontier, Mark mark) {
  const auto at = std::ranges::lower_bound(frontier, mark.stream, {}, &Mark::stream);
  if (at == frontier.end() || at->stream != mark.stream) {
    frontier.insert(at, mark);
  } else {
    at->call = std::max(at->call, mark.call);
  }
}

void normalise(std::vector<Mark>& marks) {
  std::ranges::sort(marks, [](Mark a, Mark b) { return std::tie(a.stream, b.call) < std::tie(b.stream, a.call); });
  const auto is_same_stream = [](Mark a, Mark b) { return a.stream == b.stream; };
  marks.erase(std::unique(marks.begin(), marks.end(), is_same_stream), marks.end());
}

bool holds(std::span<const Mark> frontier, Mark mark) {
  const auto at = std::ranges::lower_bound(frontier, mark.stream, {}, &Mark::stream);
  return at != frontier.end() && at->stream == mark.stream && at->call >= mark.call;
}

void Checkpoints::add(Mark at, Frontier follows) {
  for (const Mark mark : follows) holders_[mark.stream].push_back({at, mark.call});
  of_[at.stream].push_back({at.call, std::move(follows)});
}

std::span<const Checkpoints::Checkpoint> Checkpoints::between(CallId from, Mark mark) const {
  const std::vector<Checkpoint>& all = of_[mark.stream];
  const auto first = std::ranges::lower_bound(all, from, {}, &Checkpoint::call);
  return {first, std::ranges::upper_bound(first, all.end(), mark.call, {}, &Checkpoint::call)};
}

// Searches forward from the mark, since a checkpoint has many marks and a mark is in few checkpoints.
bool Checkpoints::reaches(std::span<const Mark> frontier, Mark own, Mark mark) const {
  const auto is_reached = [&](Mark at) {
    return (at.stream == own.stream && at.call <= own.call) || holds(frontier, at);
  };
  if (is_reached(mark)) return true;
  if (holders_[mark.stream].empty()) return false;

  CallId last = own.stream ? own.call : CallId(0);
  for (const Mark each : frontier) last = std::max(last, each.call);
  std::map<StreamId, CallId> earliest = {{mark.stream, mark.call}};
  for (std::vector<Mark> open = {mark}; !open.empty();) {
    const Mark from = open.back();
    open.pop_back();
    const std::vector<Holder>& holders = holders_[from.stream];
    auto holder = std::ranges::lower_bound(holders, from.call, {}, [](const Holder& h) { return h.checkpoint.call; });
    for (; holder != holders.end() && holder->checkpoint.call <= last; ++holder) {
      if (holder->held < from.call) continue;
      if (is_reached(holder->checkpoint)) return true;
      CallId& seen = earliest[holder->checkpoint.stream];
      if (seen && seen <= holder->checkpoint.call) continue;
      seen = holder->checkpoint.call;
      open.push_back(holder->checkpoint);
    }
  }
  return false;
}

}  // namespace kerntime
