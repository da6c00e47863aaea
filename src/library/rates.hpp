#pragma once

#include "kerntime/kerntime.hpp"

namespace kerntime::library {

// Sets the rates that the options ask for against the current GPU's peaks. One above its peak is left out, and noted.
void add_rates(Result& result, const Options& options);

// Whether a rate is above its peak by more than the L2 cache explains.
bool is_impossibly_quick(const Result& result, const Options& options);

}  // namespace kerntime::library
