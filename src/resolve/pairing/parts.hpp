// What the parts of the pairer share.
#pragma once

#include <span>

#include "resolve/pairing/pairing.hpp"

namespace kerntime {

inline std::int32_t clock_of(const Trace& trace, CallId read) {
  return trace.readings[trace.calls[read].about<Reading>()].clock;
}

// The frame as the source has it. A constructor has its class's name, and a destructor that after a '~'.
struct FunctionName {
  std::string owner, name;
};
FunctionName function_name_of(const Trace& trace, const Frame& frame);

struct ClockFlow {
  Table<Subtraction> subtractions;
  Table<ClockUse> uses;
};

// `reads` are the program's own, in order. Adds to `sources` the files that those take code from.
ClockFlow follow_clocks(const Trace& trace, const Sites& sites, std::span<const CallId> reads,
                        std::vector<WholeSource>& sources);

struct Candidate : Subtraction {
  Evidence evidence = Evidence::strong;
};

// Pairs those of `reads` that have no source, and marks in `uses` those that are seen to be no timer's.
std::vector<Candidate> pair_by_order(const Trace& trace, const Sites& sites, std::span<const CallId> reads,
                                     Table<Stack, ReadUse>& uses);

}  // namespace kerntime
