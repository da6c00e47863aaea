// Which library made a call, going by the innermost module on its stack that is not the CUDA runtime.
#pragma once

#include "trace/trace.hpp"

namespace kerntime {

// cuBLAS, cuDNN, cuFFT and the like.
bool is_from_math_library(const Trace& trace, const Call& call);

bool is_from_torch(const Trace& trace, const Call& call);

}  // namespace kerntime
