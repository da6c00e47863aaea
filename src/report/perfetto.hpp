#pragma once

#include <span>
#include <string>

#include "report/lanes.hpp"

namespace kerntime {

// In the JSON trace event format, which Perfetto and chrome://tracing both open.
std::string to_perfetto(const Results& results, std::span<const Lanes> processes);

}  // namespace kerntime
