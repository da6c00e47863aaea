// Just enough reading of Python to see which variables a clock read goes to, and what is subtracted from it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "source/source_text.hpp"

namespace kerntime::source {

// Gives a line by its number, or nothing.
using LineReader = std::function<std::string_view(std::uint32_t)>;

// What the program does with the value of a clock.
struct ClockUse {
  bool returned = false;                // as it is, so the caller's line says the rest
  bool is_global = false;               // of the variables
  std::vector<std::string> variables;   // that hold it
  std::vector<std::string> subtracted;  // from it, other than in a condition, which watches a limit
  std::string object;                   // "watch" in `watch.stop()`, or "with"
};

// Of a call on `line`. Where semicolons put several clock reads there, `which` counts them from 0.
ClockUse python_clock_use(const LineReader& lines, std::uint32_t line, std::size_t which);

}  // namespace kerntime::source
