// The order among the work in streams, followed one call at a time.
//
// Each stream carries the frontier of its last submission. Events, the legacy stream and graphs pass frontiers from one
// stream to another.
//
// Waits take effect only through settle(). The happens-before order settles every wait; the judge of waits settles
// only those that it keeps, and so sees the program as it would be without the others. Settled marks are dropped from
// frontiers, which keeps them short.
#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/order/frontier.hpp"

namespace kerntime {

// CUDA's documents, the GPUs that were measured and what a trace shows do not always agree. docs/rules.md lists where.
enum class Ordering : std::uint8_t {
  possible,  // whatever any of them may order
  expected,  // what a program that works can be taken to rely on
  certain,   // what all of them order
};

class StreamOrder {
 public:
  StreamOrder(const Trace& trace, Ordering ordering, std::size_t widest = kWidestFrontier);

  // Call it on every call, in order. For a submission, gives the unsettled work of other streams that it follows.
  const Frontier* follow(CallId id);

  // What has finished when the call that was last followed returns.
  Frontier finished_by(CallId id);

  // Returns all that was not settled before, with the contents of checkpoints.
  Frontier settle(Frontier frontier);
  // For an order that shadows another: settles what that did, and no more.
  void settle_only(const Frontier& frontier);
  [[nodiscard]] bool is_settled(Mark mark) const { return lanes_[mark.stream].settled > mark.call; }

  // The unsettled marks of the frontier and of its checkpoints, or nothing if there are more than `most`.
  [[nodiscard]] std::optional<Frontier> spelled_out(Frontier frontier, std::size_t most) const;

  [[nodiscard]] const Checkpoints& checkpoints() const { return checkpoints_; }
  [[nodiscard]] Checkpoints take_checkpoints() && { return std::move(checkpoints_); }

  // The first call of a stream that is not known to have finished.
  [[nodiscard]] CallId first_unsettled(StreamId stream) const { return lanes_[stream].settled; }

  // The event's latest record, or none.
  [[nodiscard]] CallId record_of(EventId event) const { return events_[event].record; }

 private:
  struct Lane {
    CallId last, before_last;
    CallId settled{0};
    Frontier others;
    CallId legacy_seen, barrier_seen;
    bool after_legacy = false, busy = false;  // whether it is in its context's list of that name
  };
  struct ContextLanes {
    StreamId legacy;
    std::vector<StreamId> after_legacy;  // blocking streams used since the last legacy submission
    std::vector<StreamId> busy;          // streams that may have unsettled work
    CallId barrier_call;                 // the last call that put work ahead of every stream
    Frontier barrier;
  };
  struct Recorded {
    CallId record;
    Frontier frontier;
    bool captured = false;  // since then, so that a wait for it only joins the capture
  };
  // How a submission takes part in the legacy stream's order.
  enum class Part : std::uint8_t { none, for_itself, full };

  void join(Frontier& into, std::span<const Mark> from, StreamId except = {}) const;
  void join_lanes(Frontier& into, std::span<const StreamId> streams, StreamId except = {}) const;
  void join_context(Frontier& into, ContextId context, StreamId except = {});
  void drop_settled(std::vector<StreamId>& streams, bool Lane::*listed);
  [[nodiscard]] Frontier frontier_of(StreamId stream) const;

  [[nodiscard]] const Frontier* awaited_by(const Call& call) const;
  [[nodiscard]] Part part_of(const Call& call) const;
  void follow_implicit_order(const Call& call, Part part);
  void follow_explicit_order(const Call& call, CallId id);
  [[nodiscard]] std::vector<ContextId> contexts_held_by(const Call& call) const;
  void publish(const Call& call, CallId id, const Frontier& follows);

  const Trace& trace_;
  Ordering ordering_;
  std::size_t widest_;
  Checkpoints checkpoints_;
  Table<Stream, Lane> lanes_;
  Table<Context, ContextLanes> contexts_;
  Table<Event, Recorded> events_;
  Table<Graph, Frontier> graphs_;
  Table<Allocation, ContextId> owners_;
  std::unordered_map<CallId, Frontier> host_functions_;
  Frontier with_legacy_;  // what follow() gave for the last submission that follows the legacy stream for itself
};

}  // namespace kerntime
