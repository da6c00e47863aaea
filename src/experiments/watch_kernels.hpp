// The second half of --watch-memory: a rerun that shows what the launches in doubt really touch.
#pragma once

#include "experiments/rerunner.hpp"

namespace kerntime {

// Adds what it learns to the run's traces, or a notice of why it learnt nothing. With nothing in doubt, it does
// nothing. `program` is null where there can be no rerun, as in one rank of a job.
void watch_kernels(Rerunner* program, RecordedRun& run);

}  // namespace kerntime
