#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

struct SourceFrame {
  std::string file, function, text;  // each empty if unknown
  std::uint32_t line = 0;
  std::string text_above;
  bool whole_function = false;  // `line` only locates the function: the call may be anywhere in it

  [[nodiscard]] bool is_exact() const { return line != 0 && !whole_function; }
};

// What a line does.
struct Called {
  enum class Kind : std::uint8_t { nothing, function, kernel, graph, launch, memory_access, users_function };
  Kind kind = Kind::nothing;
  std::string name;                                 // empty for a kernel whose name is unknown
  auto operator<=>(const Called&) const = default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to
};

// All that a sentence needs to name a call. report/sentences/places has the words.
struct CallName {
  enum class Form : std::uint8_t {
    none,
    what,      // "add_one"
    where,     // "at line 9", "in main"
    at,        // "cudaMemcpy at line 52"
    launched,  // "add_one (launched at line 9)"
    counted,   // "the second cudaMemcpy in main, after add_one"
  };
  // What holds the call: nothing of the user's, a function or a range with no name, or one of these with a name.
  enum class Holder : std::uint8_t { library, nameless_function, nameless_range, function, python_function, range };

  Form form = Form::none;
  Holder holder = Holder::library;
  Called called, after;  // `after` is the launch before it, where that helps to find it
  std::string within;    // the package's function that made it
  std::string function, file;
  std::uint32_t line = 0;          // 0 unless it is the call's own
  bool file_is_plain = false;      // the sentence is about that file already
  std::optional<std::size_t> nth;  // from 0, if its function has several such calls

  [[nodiscard]] bool empty() const { return form == Form::none; }
  auto operator<=>(const CallName&) const = default;  // NOLINT(modernize-use-nullptr): as above
};

// Where the user made a call.
struct Place {
  std::vector<SourceFrame> stack;  // the user's frames, innermost first
  std::string call;                // "cudaMemcpy"
  CallName name;                   // which needs no line
  std::size_t key_frame = 0;       // the frame to look at: for a clock read in a helper, the helper's caller
  CallId example;                  // one run of it, in its process's trace
  // Others that a suppression may name: a helper that reads the clock in another file, or the call after slow host
  // code.
  std::vector<SourceFrame> helpers;

  [[nodiscard]] SourceFrame innermost() const { return stack.empty() ? SourceFrame() : stack.front(); }
  [[nodiscard]] bool has_line() const { return key_frame < stack.size() && stack[key_frame].line != 0; }
};

}  // namespace kerntime
