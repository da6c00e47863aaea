// Kernels that could race with each other. What they do with their pointers is not seen, so this is no finding.
#pragma once

#include "analysis/facts.hpp"

namespace kerntime {

// The first launch that gets the same pointer as an unordered one before it, where one of the two may write. Or none.
CallId first_with_shared_pointer(const Facts& facts);

}  // namespace kerntime
