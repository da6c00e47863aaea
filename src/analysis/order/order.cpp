#include "analysis/order/order.hpp"

#include <algorithm>
#include <map>

namespace kerntime {
namespace {

// A stream's submissions that no wait has covered yet.
struct Queue {
  std::vector<CallId> calls;
  std::size_t head = 0;
  CallId last;
};

}  // namespace

Order::Order(const Trace& trace, Ordering ordering, std::size_t widest) : trace_(trace), nodes_(trace.calls.size()) {
  StreamOrder streams(trace, ordering, widest);
  Table<Stream, Queue> queues(trace.streams.size());
  // A wait covers what was submitted when it began, and orders only the calls that begin after it has returned.
  std::multimap<Time, std::pair<CallId, Frontier>> blocked;

  const auto settle_until = [&](Time time) {
    for (; !blocked.empty() && blocked.begin()->first <= time; blocked.erase(blocked.begin())) {
      auto& [wait, frontier] = blocked.begin()->second;
      for (const Mark mark : streams.settle(std::move(frontier))) {
        Queue& queue = queues[mark.stream];
        for (; queue.head < queue.calls.size() && queue.calls[queue.head] <= mark.call; ++queue.head) {
          nodes_[queue.calls[queue.head]].waited_by = wait;
        }
        if (queue.head == queue.calls.size()) queue.calls.resize(queue.head = 0);
      }
    }
  };

  const auto submit = [&](CallId id, const Frontier& others, Queue& queue) {
    Node& node = nodes_[id] = {.marks = static_cast<std::uint32_t>(others.size())};
    const Node previous = queue.last ? nodes_[queue.last] : Node();
    const bool unchanged = std::ranges::equal(others, std::span(marks_).subspan(previous.first_mark, previous.marks),
                                              {}, &Mark::call, &Mark::call);
    node.first_mark = unchanged ? previous.first_mark : static_cast<std::uint32_t>(marks_.size());
    if (!unchanged) marks_.insert(marks_.end(), others.begin(), others.end());
    queue.calls.push_back(queue.last = id);
  };

  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    settle_until(call.enter);
    if (const Frontier* others = streams.follow(id)) submit(id, *others, queues[call.stream]);
    if (Frontier finished = streams.finished_by(id); !finished.empty()) {
      blocked.emplace(call.exit, std::pair(id, std::move(finished)));
    }
  }
  settle_until(Time::max());
  checkpoints_ = std::move(streams).take_checkpoints();
}

bool Order::finished_before(CallId submission, CallId call) const {
  const CallId wait = waited_by(submission);
  return wait < call && trace_.calls[wait].exit <= trace_.calls[call].enter;
}

bool Order::before(CallId first, CallId second) const {
  if (first >= second) return false;
  return finished_before(first, second) || checkpoints_.reaches(follows(second), {trace_.calls[second].stream, second},
                                                                {trace_.calls[first].stream, first});
}

}  // namespace kerntime
