// Kernels that could race with each other. Unless they were watched, what they do with their pointers is not seen, so
// this is no finding.
#pragma once

#include "analysis/facts.hpp"

namespace kerntime {

// The first launch with a place that shares a pointer with an unordered one before it, where one may write. Or none.
CallId first_with_shared_pointer(const Facts& facts);

}  // namespace kerntime
