// Follows each clock's value through the user's code, until two meet in a subtraction.
//
// It runs the code, with values that say only which reads they came from. It cannot tell which way a branch goes or how
// often a loop runs, but the recorded reads can: it goes wherever the stack of the next read leads, and takes that read
// when it comes to its call. Code that leads to no read is run once, as something that may have happened. So a reused
// variable, an object used twice and a list of stamps need no rule of their own, and no name of the user's is judged.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "source/code.hpp"

namespace kerntime::source {

// One of the user's frames.
struct Caller {
  std::uint32_t id = 0;               // the same for the same call instruction
  std::string file, function, owner;  // a constructor has its owner's name, and a destructor that after a '~'
  std::uint32_t line = 0;
  bool any_line = false;         // `line` only locates the function
  bool through_library = false;  // a library's frames lie between this one and the next
};

// Where a clock is read.
struct ClockSite {
  std::vector<Caller> callers;  // outermost first
  std::string clock;            // the name of the function that the last one called, if that is known
};

struct ClockRead {
  std::uint32_t site = 0;
  std::uint32_t sequence = 0;  // reads that follow each other in one thread have the same
};

// What became of the values from one site. A later one here outweighs an earlier.
enum class Fate : std::uint8_t {
  no_source,   // or too little of it to tell
  unused,      // though the code subtracts something of the name under which they were stored
  consumed,    // printed, compared, made into a seed, or dropped
  lost,        // it may have been subtracted where the flow could not follow
  subtracted,  //
};

// Two reads whose difference the program took, and did not only compare with a limit.
struct Meeting {
  std::uint32_t start = 0, stop = 0;
  std::uint32_t subtraction = 0;  // numbers the subtraction, with all the calls that led to it
  std::uint32_t place = 0;        // numbers it, with only the calls that are on no recorded stack
  std::uint32_t caller = 0;       // the innermost of the stop's callers that was running
  bool is_exact = true;           // else they are neighbours in a list, or in code that nothing was seen to call
};

struct Flow {
  std::vector<Meeting> meetings;
  std::vector<Fate> fates;  // of each site
};

Flow follow_clocks(const Code& code, const std::vector<ClockSite>& sites, const std::vector<ClockRead>& reads);

}  // namespace kerntime::source
