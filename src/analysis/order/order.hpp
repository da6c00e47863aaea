// The happens-before order of a whole trace: what CUDA's guarantees and the program's waits put before what.
#pragma once

#include <vector>

#include "analysis/order/stream_order.hpp"
#include "trace/trace.hpp"

namespace kerntime {

class Order {
 public:
  explicit Order(const Trace& trace, Ordering ordering = Ordering::expected, std::size_t widest = kWidestFrontier);

  // The first call whose return proves that this submission has finished, or none.
  [[nodiscard]] CallId waited_by(CallId submission) const { return nodes_[submission].waited_by; }

  // Visits the work of other streams that a submission follows, less some of what was ahead of it in its own stream.
  void for_each_followed(CallId submission, auto visit) const {
    for (const Mark mark : follows(submission)) visit(mark);
    for (const auto& own : checkpoints_.between(submission, {trace_.calls[submission].stream, submission})) {
      for (const Mark mark : own.follows) visit(mark);
    }
  }

  // Whether the host knew that the submission had finished when it made `call`.
  [[nodiscard]] bool finished_before(CallId submission, CallId call) const;

  // Whether `first` is certain to finish before `second` starts. Both are submissions.
  [[nodiscard]] bool before(CallId first, CallId second) const;

 private:
  struct Node {
    CallId waited_by;
    std::uint32_t first_mark = 0, marks = 0;  // the work of other streams that it follows
  };

  [[nodiscard]] std::span<const Mark> follows(CallId submission) const {
    return std::span(marks_).subspan(nodes_[submission].first_mark, nodes_[submission].marks);
  }

  const Trace& trace_;
  Checkpoints checkpoints_{0};
  Table<Call, Node> nodes_;
  std::vector<Mark> marks_;
};

}  // namespace kerntime
