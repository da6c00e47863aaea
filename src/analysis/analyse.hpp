#pragma once

#include <span>

#include "analysis/results.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// Depends on nothing but the recordings, so the results are the same on any machine.
Results analyse(std::span<const Recording> recordings);

}  // namespace kerntime
