// Memory that the host, a copy, a memset or a watched kernel touches while unordered GPU work uses it.
#pragma once

#include <vector>

#include "analysis/facts.hpp"

namespace kerntime {

// A range of memory, or the one byte that a kernel's pointer is known to reach.
struct Use {
  CallId call;
  std::uint64_t start = 0, end = 0;
  bool writes = false;
};

struct Race {
  Use access;  // the one that the finding is on
  Use other;
  std::uint64_t bytes = 0;  // that a watched rerun saw both touch
};

std::vector<Race> find_races(const Facts& facts);

// What a conflict of the watched rerun means for this run.
enum class Weight : std::uint8_t { race, ordered, may_signal, long_finished };
Weight weigh(const Facts& facts, const Conflict& conflict);

// From the end of the first on the GPU to the call of the second, or 0.
Time pause_between(const Facts& facts, const Conflict& conflict);

}  // namespace kerntime
