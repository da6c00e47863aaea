// When things happened, as opposed to the order that was guaranteed.
#pragma once

#include <optional>

#include "analysis/order/order.hpp"
#include "analysis/spans.hpp"
#include "resolve/sites.hpp"

namespace kerntime {

// CUPTI interpolates the GPU's clock onto the host's. Differences below this mean nothing.
inline constexpr Time kClockTolerance = std::chrono::microseconds(10);

class Timeline {
 public:
  Timeline(const Trace& trace, const Sites& sites, const Order& order);

  // When the call's work ran on the GPU, if that was recorded.
  [[nodiscard]] std::optional<Span> on_gpu(CallId call) const;

  // Of the work that this wait was the first to cover, that which ended last; or, without GPU times, came last.
  [[nodiscard]] CallId last_covered_by(CallId wait) const { return nodes_[wait].last_covered; }

  // The next call on the same thread, or none.
  [[nodiscard]] CallId next(CallId call) const { return nodes_[call].next; }
  [[nodiscard]] CallId first_of(ThreadId thread) const { return first_[thread]; }

  // The name of the innermost NVTX range that was open on the call's thread.
  [[nodiscard]] TextId range_of(CallId call) const { return ranges_.empty() ? TextId() : ranges_[call]; }

  // Whether GPU work was being recorded throughout.
  [[nodiscard]] bool has_gpu_times(Span span) const {
    return recorded_.start <= span.start && span.end <= recorded_.end;
  }

  [[nodiscard]] const Spans& gpu_busy() const { return gpu_busy_; }
  [[nodiscard]] const Spans& probe_cost() const { return probe_cost_; }  // its slow paths only
  // Creating contexts, loading code and starting libraries, less any time in the two sets above.
  [[nodiscard]] const Spans& start_up() const { return start_up_; }

  [[nodiscard]] const Spans& page_faults() const { return page_faults_; }  // a GPU waits for managed pages
  [[nodiscard]] const Spans& migrating() const { return migrating_; }      // that, or they are on their way

  // How long the GPU had nothing to do during `span`, for a reason other than the probe.
  [[nodiscard]] Time idle(Span span) const;

 private:
  struct Node {
    Span gpu{Time::max(), Time::min()};
    CallId next, last_covered;
  };

  void follow_ranges(const Trace& trace);
  void find_start_up(const Trace& trace, const Sites& sites);

  Table<Call, Node> nodes_;
  Table<Call, TextId> ranges_;
  Table<Thread, CallId> first_;
  Span recorded_{Time::max(), Time::min()};
  Spans gpu_busy_, probe_cost_, start_up_, page_faults_, migrating_;
};

}  // namespace kerntime
