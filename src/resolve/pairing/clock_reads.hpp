// The places at which a program reads the clock, with what their names and source say about each.
#pragma once

#include <span>
#include <vector>

#include "resolve/sites.hpp"
#include "source/source_text.hpp"

namespace kerntime {

// A read that the user's own code made, as opposed to the CUDA runtime or the standard library.
inline bool is_own_read(const Trace& trace, const Sites& sites, CallId call) {
  return trace.calls[call].kind == CallKind::clock_read && sites.origin(call).direct;
}

// All the reads from one stack.
struct ReadSite {
  CallId first;
  std::size_t count = 0;
  bool repeats = false;  // it ran twice with no other read between: a deadline, or a rate
};

std::vector<ReadSite> find_read_sites(const Trace& trace, const Sites& sites);

enum class ReadRole : std::uint8_t {
  unknown,
  start,
  stop,
  lap,    // it stops one timer and starts the next
  stamp,  // a log line's time, a seed or a deadline
};

// A read as one function sees it, which may be through helpers.
struct ReadView {
  struct Level {
    TextId file;
    std::uint32_t line = 0;
    source::Tokens statement;
    std::string target;
  };

  std::vector<Level> levels;  // from the function inward
  ReadRole role = ReadRole::unknown;
  bool is_condition = false;  // of a loop
};

// `frame` counts outward from the user's innermost.
ReadView view_of(const Trace& trace, const Sites& sites, CallId read, std::size_t frame);

// The code from a line on, up to but without `end_line`.
source::Tokens code_from(const Sites& sites, const ReadView::Level& level, std::uint32_t end_line);

}  // namespace kerntime
