// The environment, through which the runner instructs the probe.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

namespace kerntime::wire {

// NAME=VALUE entries that the probe has taken out of the program's sight. See probe/environment.hpp.
inline constinit std::span<char* const> hidden_variables;

// A variable's value, or `otherwise` if it is not set. A zero byte follows the text.
inline std::string_view variable(const char* name, const char* otherwise = "") {
  if (const char* value = std::getenv(name)) return value;
  const std::string_view wanted = name;
  for (const char* entry : hidden_variables) {
    if (std::string_view(entry).starts_with(wanted) && entry[wanted.size()] == '=') return entry + wanted.size() + 1;
  }
  return otherwise;
}

// 0 if it is not set.
inline std::int64_t number_in(const char* name) {
  const std::string_view text = variable(name);
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace kerntime::wire
