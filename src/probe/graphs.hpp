// What a graph does besides work on the GPU, as far as it bears on waiting.
#pragma once

#include <cuda.h>

#include "probe/thread_log.hpp"

namespace kerntime::probe {

// kTouchesHost if launching it may use host memory, run host code, or do something unknown. And kEmpty.
std::uint16_t flags_of_graph(CUgraph graph);

// Logs the events that it records and waits for, and its kernels if it may be recorded whole.
void log_graph_nodes(ThreadLog& log, CUgraph graph);

}  // namespace kerntime::probe
