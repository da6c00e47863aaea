// Memory that the host, a copy or a memset touches while unordered GPU work uses it.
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
};

std::vector<Race> find_races(const Facts& facts);

}  // namespace kerntime
