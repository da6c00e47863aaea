#include "analysis/why/executions.hpp"

#include <algorithm>
#include <numeric>

namespace kerntime {
namespace {

using measure::Instruction;
using measure::Opcode;

bool always_exits(const Instruction& each) { return each.opcode == Opcode::exit && !each.is_conditional; }

// The compiler puts the slow paths of division and the like after the last exit.
std::size_t end_of_main_path(const std::vector<Instruction>& code) {
  const auto last = std::find_if(code.rbegin(), code.rend(), always_exits);
  return last != code.rend() ? static_cast<std::size_t>(code.rend() - last) : code.size();
}

std::vector<CodeRegion> regions_of(const std::vector<Instruction>& code, std::size_t main_end) {
  std::vector<CodeRegion> regions;
  for (std::size_t at = 0; at < main_end; ++at) {
    const Instruction& each = code[at];
    if (each.opcode == Opcode::exit) regions.push_back({at + 1, main_end});
    if (!each.target || *each.target == at || *each.target > main_end) continue;
    regions.push_back(*each.target < at ? CodeRegion{*each.target, at + 1, true} : CodeRegion{at + 1, *each.target});
  }
  std::erase_if(regions, [](const CodeRegion& each) { return each.first == each.end; });
  std::ranges::sort(regions, std::greater(),
                    [](const CodeRegion& each) { return std::pair(each.end - each.first, !each.is_loop); });
  regions.insert(regions.begin(), {0, code.size()});
  return regions;
}

void count_by_samples(const KernelProfile& profile, double issued, Executions& executions) {
  for (const wire::Stalls& each : profile.stalls)
    executions.counts.push_back(profile.counters.instructions * each.issued / issued);
}

void count_by_accesses(const KernelProfile& profile, std::size_t main_end, Executions& executions) {
  struct Witness {
    double own = 0;  // the most requests of an instruction that is in no smaller region
    bool has_any = false, any_ran = false, has_loop = false;
  };
  const std::vector<CodeRegion>& regions = executions.regions;
  std::vector<Witness> seen(regions.size());
  for (std::size_t at = 0; at < main_end; ++at) {
    const double requests = profile.accesses[at].requests;
    if (!profile.code[at].is_reported() && requests == 0) continue;
    Witness& witness = seen[executions.region_of[at]];
    witness.own = std::max(witness.own, requests);
    witness.has_any |= requests > 0 || !profile.code[at].is_conditional;
    witness.any_ran |= requests > 0;
  }
  for (std::size_t index = regions.size() - 1; index != 0; --index) {
    Witness& parent = seen[regions[index].parent];
    parent.has_any |= seen[index].has_any;
    parent.any_ran |= seen[index].any_ran;
    parent.has_loop |= seen[index].has_loop || regions[index].is_loop;
  }
  std::vector<double> runs = {profile.shape.blocks() * profile.warps_in_block()};
  for (std::size_t index = 1; index < regions.size(); ++index) {
    const CodeRegion& region = regions[index];
    const Witness& witness = seen[index];
    const double outside = witness.has_any && !witness.any_ran ? 0 : runs[region.parent];
    runs.push_back(witness.own > 0 ? witness.own : outside);
    const CodeRegion largest = executions.uncounted_loop.value_or(CodeRegion());
    if (region.is_loop && !witness.has_any && !witness.has_loop && outside > 0 &&
        region.end - region.first > largest.end - largest.first)
      executions.uncounted_loop = region;
  }
  for (std::size_t at = 0; at < profile.code.size(); ++at)
    executions.counts.push_back(at < main_end ? runs[executions.region_of[at]] : profile.accesses[at].requests);
}

}  // namespace

std::size_t Executions::loop_of(std::size_t instruction) const {
  std::size_t region = region_of[instruction];
  while (region != 0 && !regions[region].is_loop) region = regions[region].parent;
  return region;
}

Executions count_executions(const KernelProfile& profile) {
  const std::size_t main_end = end_of_main_path(profile.code);
  Executions executions{.regions = regions_of(profile.code, main_end),
                        .region_of = std::vector<std::size_t>(profile.code.size())};
  for (std::size_t index = 1; index < executions.regions.size(); ++index) {
    CodeRegion& region = executions.regions[index];
    region.parent = executions.region_of[region.first];
    std::fill_n(&executions.region_of[region.first], region.end - region.first, index);
  }
  double issued = 0;
  for (const wire::Stalls& each : profile.stalls) issued += each.issued;
  if (issued > 0) {
    count_by_samples(profile, issued, executions);
  } else if (!profile.accesses.empty()) {
    count_by_accesses(profile, main_end, executions);
  }
  executions.counts.resize(profile.code.size());
  return executions;
}

std::vector<wire::Accesses> accesses_from_counters(const KernelProfile& profile, const Executions& executions) {
  const measure::Counters& counters = profile.counters;
  const double threads = counters.instructions > 0 ? counters.thread_instructions / counters.instructions : 32;
  double shared_requests = 0;
  for (std::size_t at = 0; at < profile.code.size(); ++at)
    shared_requests += profile.code[at].opcode == Opcode::shared ? executions.counts[at] : 0;
  std::vector<wire::Accesses> rows(profile.code.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Instruction& instruction = profile.code[at];
    // Warps that wait for their atomics issue so seldom that no sample may show it.
    const bool all_run_it =
        instruction.opcode == Opcode::global_atomic && executions.region_of[at] == 0 && !instruction.is_conditional;
    const double requests = all_run_it ? profile.shape.blocks() * profile.warps_in_block() : executions.counts[at];
    if (instruction.opcode < Opcode::global_load || requests == 0) continue;
    const double whole = requests * std::max(1.0, instruction.bytes / 4.0);
    wire::Accesses& row =
        rows[at] = {.requests = requests, .threads = requests * threads, .passes = whole, .fewest_passes = whole};
    if (instruction.opcode == Opcode::shared || instruction.opcode == Opcode::shared_atomic) {
      row.space = wire::Space::shared;
      if (instruction.opcode == Opcode::shared) row.passes += counters.bank_conflicts * requests / shared_requests;
    } else if (instruction.opcode == Opcode::local) {
      row.space = wire::Space::local;
      row.sectors = 4 * whole;
      row.fewest_passes = 0;
    } else {
      row.space = wire::Space::global;
      row.writes = instruction.opcode != Opcode::global_load ? 1 : 0;
      row.sectors = requests * counters.sectors_per_request();
      row.fewest_sectors = std::min(row.sectors, requests * std::max<double>(instruction.bytes, 4));
      row.passes = std::max(1.0, counters.sectors_per_request() / 4) * requests;
      row.fewest_passes = std::min(row.passes, whole);
      if (instruction.opcode == Opcode::global_atomic) row.queued = row.threads;
    }
  }
  return rows;
}

std::vector<double> blamed_samples(const KernelProfile& profile) {
  const std::vector<Instruction>& code = profile.code;
  std::vector<double> blamed(profile.stalls.size());
  for (std::size_t at = 0; at < blamed.size(); ++at) {
    const wire::Stalls& stalls = profile.stalls[at];
    blamed[at] += 1.0 * stalls.issued + stalls.for_unit;
    if (stalls.for_result == 0) continue;
    std::size_t maker = at;
    for (std::size_t back = 1; back < code.size() && maker == at && code[at].awaits != 0; ++back) {
      const std::size_t earlier = (at + code.size() - back) % code.size();  // in a loop it may come later
      if ((code[earlier].sets & code[at].awaits) != 0) maker = earlier;
    }
    blamed[maker] += stalls.for_result;
  }
  return blamed;
}

}  // namespace kerntime
