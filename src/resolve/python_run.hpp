// Readies the recording of a Python program for analysis. The file keeps what was observed; this adds what is inferred.
#pragma once

#include "trace/trace.hpp"

namespace kerntime {

bool has_python_frames(const Trace& trace);

// Fills in Trace::inferred for each process that has Python frames. It gives the calls of PyTorch's autograd threads to
// the thread that waits inside backward(), with that thread's lines.
void prepare_python_runs(Recording& recording);

}  // namespace kerntime
