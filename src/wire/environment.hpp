// The environment, through which the runner instructs the probe.
#pragma once

#include <cstdlib>
#include <string_view>

namespace kerntime::wire {

// A variable's value, or `otherwise` if it is not set. A zero byte follows the text.
inline std::string_view variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

}  // namespace kerntime::wire
