#include "runner/job.hpp"

#include <fstream>
#include <iterator>
#include <set>

#include "wire/environment.hpp"
#include "wire/job.hpp"

namespace kerntime {

std::optional<Member> own_place_in_job() {
  // A batch script has a SLURM_PROCID of 0 too, but no step.
  for (const auto& [rank, size] : wire::kJobVariables) {
    Member member{count_in(wire::variable(rank)), count_in(wire::variable(size))};
    if (!member.rank) continue;
    if (member.size <= member.rank) member.size.reset();
    if (member.rank > 0 || member.size > 1) return member;
  }
  return std::nullopt;
}

bool has_other_hosts() {
  std::ifstream file{std::string(wire::variable("PBS_NODEFILE"))};
  const std::set<std::string> hosts{std::istream_iterator<std::string>(file), std::istream_iterator<std::string>()};
  return hosts.size() > 1 || count_in(wire::variable("SLURM_JOB_NUM_NODES")) > 1;
}

}  // namespace kerntime
