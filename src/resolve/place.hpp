#pragma once

#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

struct SourceFrame {
  std::string file, function, text;  // each empty if unknown
  std::uint32_t line = 0;
  std::string text_above;
  bool whole_function = false;  // `line` only locates the function: the call may be anywhere in it
};

// Where the user made a call.
struct Place {
  std::vector<SourceFrame> stack;  // the user's frames, innermost first
  std::string call;                // "cudaMemcpy"
  std::string words;               // "the second cudaMemcpy in main, after add_one"
  std::size_t key_frame = 0;       // the frame to look at: for a clock read in a helper, the helper's caller
  std::string after;               // "add_one": the kernel that `words` ends with, if any
  CallId example;                  // one run of it, in its process's trace

  [[nodiscard]] bool has_line() const { return key_frame < stack.size() && stack[key_frame].line != 0; }
};

}  // namespace kerntime
