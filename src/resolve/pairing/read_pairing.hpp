// Which clock reads are the two ends of a timer.
//
// No subtraction is visible in a trace, so reads are paired by evidence. They are first grouped by the innermost
// function from which two of them are reached; what lies further in is a helper. Within a group, three kinds of
// evidence are tried, each on the reads that the one before left over:
//   1. the source subtracts one read's variable from the other's;
//   2. their helpers are named like a start, a stop or a lap, or are a constructor and a destructor;
//   3. they run equally often, and alternate.
// A read left alone may find its partner further out.
#pragma once

#include <vector>

#include "resolve/sites.hpp"

namespace kerntime {

enum class Evidence : std::uint8_t {
  strong,     // the source, or the names
  only_two,   // there are no others: strong, unless set-up code lies between them, as it would between two seeds
  order,      // alternation among several
  guess,      // neighbours in an odd number of reads: a lap, or a gap between timers
  profilers,  // the reads with which PyTorch's profiler times its own recording
};

// Each time the read from `stop` runs, it ends a timer that began at the latest read from any of `starts`.
struct Pairing {
  std::vector<StackId> starts;
  StackId stop;
  std::size_t callers = 0;  // how many of the user's frames lie outside the function that holds both
  Evidence evidence = Evidence::strong;
};

// Of the reads that native code made.
std::vector<Pairing> pair_reads(const Trace& trace, const Sites& sites);

// Of those that the interpreter made for a script.
std::vector<Pairing> pair_python_reads(const Trace& trace, const Sites& sites);

// The Python frame for which the interpreter made a read, or none if native code did.
FrameId python_reader_of(const Trace& trace, const Call& read);

}  // namespace kerntime
