// Just enough reading of C++ text to see which variable a clock read goes to, and what is subtracted from it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime::source {

// How far round a clock read the source is read, and so how much of it a recording must keep.
inline constexpr std::uint32_t kLinesBack = 2, kLinesAhead = 60;

// Names with their members and subscripts ("t.start", "stamps[1]"), and single marks. Comments are dropped, and a
// string literal is the one token `"`.
using Tokens = std::vector<std::string>;
Tokens tokenize(std::string_view code);

// The variable that the statement stores into: `x = ...`, `f(&x)` or `MACRO(x)`. Empty if there is none.
std::string target_of(const Tokens& statement);

// Whether the statement uses `variable` other than as its target.
bool uses(const Tokens& statement, std::string_view variable);

// Whether the code has `later - earlier`, or subtracts their members.
bool subtracts(const Tokens& code, std::string_view later, std::string_view earlier);

// Whether the two are neighbouring arguments of a call, in either order.
bool passes_both(const Tokens& code, std::string_view one, std::string_view other);

// Whether the code has `later - x` and then `x = later`, as a lap timer does.
bool takes_a_lap(const Tokens& code, std::string_view later);

// "startTimer" and "start_timer" both give {"start", "timer"}.
std::vector<std::string> words_in(std::string_view name);

}  // namespace kerntime::source
