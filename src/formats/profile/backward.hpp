#pragma once

#include "formats/profile/profile.hpp"

namespace kerntime {

// Once the trace has its calls. It fills in Inferred::forward, by autograd's sequence numbers.
void link_backward_calls(Profile& profile);

}  // namespace kerntime
