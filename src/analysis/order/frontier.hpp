// A stream runs in submission order, so "everything up to this call in this stream" is one pair, a Mark, and whatever
// must finish before some point is a few of them, a Frontier: a sparse vector clock.
//
// A stream that follows thousands of others would pass as many marks to all that follow it. So it leaves them in a
// checkpoint instead, and from then on its own mark stands for them.
#pragma once

#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

struct Mark {
  StreamId stream;
  CallId call;
};

// At most one mark a stream, in the order of the streams' ids.
using Frontier = std::vector<Mark>;

inline constexpr std::size_t kWidestFrontier = 16;

void raise(Frontier& frontier, Mark mark);

// Makes a frontier of marks that are in any order.
void normalise(std::vector<Mark>& marks);

// Whether the frontier has the mark or a later one of its stream. It does not look into checkpoints.
bool holds(std::span<const Mark> frontier, Mark mark);

class Checkpoints {
 public:
  struct Checkpoint {
    CallId call;
    Frontier follows;
  };

  explicit Checkpoints(std::size_t streams) : of_(streams), holders_(streams) {}

  // In the order of the calls.
  void add(Mark at, Frontier follows);

  // Those of the mark's stream from the call `from` up to the mark.
  [[nodiscard]] std::span<const Checkpoint> between(CallId from, Mark mark) const;

  // Whether `mark` is at or before the frontier or `own`, directly or through any number of checkpoints.
  [[nodiscard]] bool reaches(std::span<const Mark> frontier, Mark own, Mark mark) const;

 private:
  struct Holder {
    Mark checkpoint;
    CallId held;
  };

  Table<Stream, std::vector<Checkpoint>> of_;
  Table<Stream, std::vector<Holder>> holders_;  // the checkpoints that have a mark of the stream
};

}  // namespace kerntime
