// Which clock reads are the two ends of a timer.
//
// No subtraction is visible in a trace. Where there is source, the value flow (source/flow.hpp) finds them, and a
// recording keeps what it found. Reads that have no source are paired by their order (by_order.cpp).
#pragma once

#include <vector>

#include "resolve/sites.hpp"

namespace kerntime {

enum class Evidence : std::uint8_t {
  strong,     // the source, or a constructor and its destructor
  only_two,   // there are no others: strong, unless set-up code lies between them, as it would between two seeds
  order,      // alternation among several
  guess,      // neighbours in an odd number of reads: a lap, or a gap between timers
  profilers,  // the reads with which PyTorch's profiler times its own recording
};

// One run of a timer.
struct ReadPair {
  CallId start, stop;
  // How many of the user's frames lie outside the function in which the two values meet. The next frame of each read
  // is where the timer is written, and any further in are its helpers'.
  std::size_t callers = 0;
  Evidence evidence = Evidence::strong;
};

struct Pairing {
  std::vector<ReadPair> pairs;  // in the order of their stops
  Table<Stack, ReadUse> uses;   // of the reads from each stack. Empty if the program read no clock
};

Pairing pair_reads(const Trace& trace, const Sites& sites);

// The first read that may be one end of a timer round GPU work, and is not marked in `timed`. None if there is none.
CallId first_unpaired_read(const Trace& trace, const Sites& sites, const Pairing& pairing,
                           const std::vector<bool>& timed);

// Follows the clocks through the whole source files that a process has. It then keeps the result, and not the files.
void keep_clock_flow(Trace& trace);

// A read that the user's own code made, as opposed to the CUDA runtime or the standard library.
inline bool is_own_read(const Trace& trace, const Sites& sites, CallId call) {
  return trace.calls[call].kind == CallKind::clock_read && sites.origin(call).direct;
}

// The Python frame for which the interpreter made a read, or none if native code did.
FrameId python_reader_of(const Trace& trace, const Call& read);

}  // namespace kerntime
