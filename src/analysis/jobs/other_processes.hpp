// Whether another process may act on what this one has waited for.
#pragma once

#include "trace/trace.hpp"

namespace kerntime {

// It has loaded MPI or the like, or is seen to use NCCL, RCCL, gloo or torch.distributed.
bool communicates(const Trace& trace);

// That, or it shares CUDA memory or events, or it is placed to communicate by means that leave no sign.
bool may_communicate(const Trace& trace, const Recording& recording);

// Whether a network card or a disk may use the GPU's memory, with no call to CUDA.
bool shares_memory_with_a_device(const Trace& trace);

}  // namespace kerntime
