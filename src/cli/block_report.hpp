// The answer to kerntime.check(), which python/kerntime/_blocks.py reads.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "analysis/suppressions.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// It never throws, since the program still needs its parent.
std::string report_on_block(const std::function<Recording()>& read, std::span<const Suppression> suppressions);

}  // namespace kerntime
