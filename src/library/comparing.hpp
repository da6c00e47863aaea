#pragma once

#include "kerntime/kerntime.hpp"

namespace kerntime::library {

// All of compare but what concerns outputs.
Comparison compare_times(const std::function<void()>& a, const std::function<void()>& b, const Options& options);

}  // namespace kerntime::library
