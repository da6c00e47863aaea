// Small questions about the user's source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "source/syntax.hpp"

namespace kerntime::source {

// The name "item" matches the callees `item` and `x.item`, and ".item" only the second.
bool is_call_of(std::string_view callee, std::string_view name);

// One line by itself, which need not be a whole statement. Comments and the text of strings are no part of it.
struct Line {
  Line(Grammar grammar, std::string_view text);

  std::vector<std::string> callees;  // "float", "torch.cuda.synchronize", and ".item" for `f(x).item()`
  bool is_condition = false;         // of an if, a loop or an assertion
  bool is_loop = false;              // `while (...`, or `} while (...`
  bool is_empty_loop = false;        // and it opens no block
};

// The lines on which a Python function calls `callee`. `near` is its first line or any line in it. There are none if
// the source has no such function there, as when it has changed since.
std::vector<std::uint32_t> lines_that_call(const Tree& file, std::string_view function, std::uint32_t near,
                                           std::string_view callee);

// The files that one may take code from, as it names them: "util/timer.h", or "util/timer.py" for `import util.timer`.
std::vector<std::string> files_named_in(Grammar grammar, std::string_view text);

}  // namespace kerntime::source
