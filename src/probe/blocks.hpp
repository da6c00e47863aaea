#pragma once

namespace kerntime::probe {

// By these, a block learns that a process which it started has used the GPU.
void log_ancestors();

}  // namespace kerntime::probe
