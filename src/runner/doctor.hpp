#pragma once

#include "base/checkup.hpp"

namespace kerntime {

// Checks the machine, and then records a kernel of known length just as `run` would. What a failure rules out is left
// out.
Checkup check_machine();

}  // namespace kerntime
