// The variables by which launchers tell a process its place in a job.
#pragma once

#include <array>
#include <charconv>

#include "wire/environment.hpp"

namespace kerntime::wire {

struct JobVariables {
  const char *rank, *size;
};

// torchrun, Open MPI, MPICH and Slurm. Where launchers are nested, the first that is set counts.
inline constexpr std::array<JobVariables, 4> kJobVariables = {{
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}};

struct PlaceInJob {
  int rank = -1, size = 0;  // as they stay if they are not known
};

inline PlaceInJob place_in_job() {
  for (const JobVariables& names : kJobVariables) {
    const std::string_view rank = variable(names.rank);
    const std::string_view size = variable(names.size);
    PlaceInJob place;
    if (std::from_chars(rank.begin(), rank.end(), place.rank).ec != std::errc{}) continue;
    std::from_chars(size.begin(), size.end(), place.size);
    // A batch script has a SLURM_PROCID of 0 too, and so has a step of one task.
    if (&names == &kJobVariables.back() && place.rank == 0 && place.size <= 1) break;
    return {place.rank, place.size > place.rank ? place.size : 0};
  }
  return {};
}

}  // namespace kerntime::wire
