#pragma once

#include "runner/logs/call_decoder.hpp"

namespace kerntime {

// Once the activities are in. It keeps the samples that were taken between two pieces of GPU work.
void decode_samples(Decoding& in, LogReader&& log);

}  // namespace kerntime
