#pragma once

#include "trace/trace.hpp"

namespace kerntime {

// Copies into the trace the lines of the user's source that its frames name, and those after each clock read, where
// the subtraction shows which reads belong together. A report then needs no source file.
void add_excerpts(Trace& trace, Interner& intern);

}  // namespace kerntime
