// What a graph does besides work on the GPU, as far as it bears on waiting.
#pragma once

#include <cuda.h>

#include "probe/log_file.hpp"

namespace kerntime::probe {

// Whether launching it may read or write host memory, run host code, or do something unknown.
bool touches_host(CUgraph graph);

// Logs the events that it records and waits for.
void log_graph_events(LogFile& log, CUgraph graph);

}  // namespace kerntime::probe
