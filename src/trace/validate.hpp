#pragma once

#include "trace/trace.hpp"

namespace kerntime {

// Throws an Error unless the trace keeps the promises of trace.hpp that the analysis relies on: required ids are set,
// subjects exist, and rows are in order. Ids in typed fields are the reader's to bound.
void validate(const Trace& trace);

}  // namespace kerntime
