// Two kinds of copy for which CUPTI's times are not the time that the GPU worked.
#pragma once

#include "trace/trace.hpp"

namespace kerntime {

// A copy within the host is timed from the call's start, with its wait for the stream, and the GPU has no part in it.
// The copy ahead of a graph's first launch can be given the end of a much later copy. Both are cut to what is possible.
void mend_copy_times(Trace& trace);

}  // namespace kerntime
