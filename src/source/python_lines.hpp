// Finds a call's line in Python source, given only the function that holds it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace kerntime {

// `callee` may begin with a dot, for a method of any object.
bool calls(std::string_view line, std::string_view callee);

// The lines, counted from 1, on which `function` calls `callee`. `near` is its first line or any line in it. There are
// none if the source has no such function there, as when it has changed since.
std::vector<std::uint32_t> lines_that_call(std::span<const std::string_view> source, std::string_view function,
                                           std::uint32_t near, std::string_view callee);

}  // namespace kerntime
