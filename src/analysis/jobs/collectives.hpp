// The kernels through which GPUs exchange data.
#pragma once

#include <map>

#include "analysis/results.hpp"
#include "analysis/spans.hpp"
#include "resolve/program.hpp"

namespace kerntime {

struct Collectives {
  std::optional<CollectiveUse> use;  // if there are any
  // By kernel, the runs of those that cannot end on any rank until all have arrived.
  std::map<std::string, std::vector<Span>, std::less<>> meetings;
  std::size_t devices = 0;  // on which they ran
};

Collectives find_collectives(const Program& program);

}  // namespace kerntime
