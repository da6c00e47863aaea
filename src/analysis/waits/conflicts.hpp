// Unordered work that touches the same bytes, in a run whose launches were watched one at a time.
//
// The order must be that run's own. An allocator reuses a block as soon as it learns that the work on it is over, which
// comes sooner in a run that waits for each launch, so one run's bytes with another's order would give false races.
#pragma once

#include <map>

#include "measure/footprint.hpp"
#include "trace/trace.hpp"
#include "wire/watch.hpp"

namespace kerntime {

struct Touched {
  wire::Touches about;
  std::array<measure::Footprint, wire::kTouchKinds> bytes;
};

// For each later call, those with its few latest partners.
std::vector<Conflict> find_conflicts(const Trace& trace, const std::map<CallId, Touched>& launches);

}  // namespace kerntime
