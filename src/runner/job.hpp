// What the environment says of the job that kerntime itself was started in.
#pragma once

#include <optional>

#include "trace/job.hpp"

namespace kerntime {

// With its rank, if a launcher started this kerntime as one of several.
std::optional<Member> own_place_in_job();

// Whether a scheduler has handed out other hosts, which mpirun uses without being told.
bool has_other_hosts();

}  // namespace kerntime
