#include "analysis/why/demands.hpp"

#include <algorithm>
#include <set>

namespace kerntime {
namespace {

using measure::Opcode;
using wire::Space;

// What all cards since Volta have in a multiprocessor, for each cycle.
constexpr double kSchedulers = 4, kSpecialLanes = 16;
constexpr double kSectorBytes = 32;
// Upper bounds, in seconds.
constexpr double kLoadLatency = 1e-6, kBusRoundTrip = 2e-6, kAtomicTurn = 8e-9;
// An access counts as wasteful from this many times the ideal. Less comes from the ends of rows, or a halo.
constexpr double kWasteful = 1.5;
// Of 32 threads that choose among the 32 banks at random, the fullest has three or four.
constexpr double kBeyondChance = 5;
// Waste also lengthens the wait of the warps behind it, by up to as much again.
constexpr double kWithQueueing = 2;

class Tally {
 public:
  Tally(const KernelProfile& profile, const Executions& executions, const std::vector<wire::Accesses>& accesses)
      : profile_(profile), executions_(executions), accesses_(accesses), card_(profile.facts.card) {
    const measure::Timing& timing = profile.timing;
    found_.seconds = timing.median / measure::kSecond;
    found_.hertz = 1e6 * (timing.megahertz != 0 ? timing.megahertz : card_.megahertz);
    found_.of_multiprocessors = std::min(1.0, profile.shape.blocks() / card_.multiprocessors);
    cycle_ = 1 / (found_.seconds * found_.hertz * card_.multiprocessors * found_.of_multiprocessors);
    byte_ = card_.bytes_per_second > 0 ? 1 / (found_.seconds * card_.bytes_per_second) : 0;
  }

  Demands take() {
    const std::vector<double> idle = idle_lanes();
    const std::set<std::size_t> retries = retry_loops();
    for (std::size_t at = 0; at < profile_.code.size(); ++at) {
      if (retries.contains(executions_.loop_of(at))) {
        const double least = std::max(accesses_[at].passes, executions_.counts[at] / kSchedulers) * cycle_;
        waste(CauseKind::atomic_contention, at, least, kWithQueueing * least);
        continue;
      }
      add_arithmetic(at, idle[at]);
      add_access(at);
    }
    add_memory();
    return std::move(found_);
  }

 private:
  void waste(CauseKind kind, std::size_t at, double least, double most) {
    if (most <= 0) return;
    auto entry = std::ranges::find(found_.wastes, kind, &Waste::kind);
    if (entry == found_.wastes.end()) entry = found_.wastes.insert(entry, {kind});
    entry->least.add(at, least);
    entry->most.add(at, most);
  }

  // Shared memory has no atomic for floats, so the compiler tries again and again until one thread's swap goes through.
  [[nodiscard]] std::set<std::size_t> retry_loops() const {
    std::set<std::size_t> loops;
    for (std::size_t at = 0; at < accesses_.size(); ++at) {
      if (profile_.code[at].compares && accesses_[at].passes > kBeyondChance * accesses_[at].fewest_passes)
        loops.insert(executions_.loop_of(at));
    }
    loops.erase(0);
    return loops;
  }

  // The share of a warp that sits out each instruction. Accesses show that for a loop or a branch in which all of them
  // have few threads, and counters for the whole kernel.
  [[nodiscard]] std::vector<double> idle_lanes() const {
    const double lanes = profile_.shape.threads_in_block() / profile_.warps_in_block();
    const auto idle_at = [&](double threads) {
      return threads > 0 && 2 * threads <= lanes + 1 ? 1 - threads / lanes : 0;
    };
    const auto part_of = [&](std::size_t at) {
      return executions_.loop_of(at) != 0 ? executions_.loop_of(at) : executions_.region_of[at];
    };
    std::vector<double> most_threads(executions_.regions.size());
    for (std::size_t at = 0; at < accesses_.size(); ++at) {
      const wire::Accesses& row = accesses_[at];
      if (row.requests == 0 || profile_.code[at].opcode == Opcode::barrier) continue;
      most_threads[part_of(at)] = std::max(most_threads[part_of(at)], row.threads / row.requests);
    }
    const measure::Counters& counters = profile_.counters;
    const double overall =
        counters.instructions > 0 ? idle_at(counters.thread_instructions / counters.instructions) : 0;
    std::vector<double> idle(profile_.code.size());
    for (std::size_t at = 0; at < idle.size(); ++at) {
      const bool is_behind_branch = part_of(at) != 0;
      idle[at] = std::max(overall, is_behind_branch ? idle_at(most_threads[part_of(at)]) : 0);
    }
    return idle;
  }

  void add_arithmetic(std::size_t at, double idle) {
    const measure::Instruction& instruction = profile_.code[at];
    const double runs = executions_.counts[at];
    const double issue = runs / kSchedulers * cycle_;
    found_.issue.add(at, issue * (1 - idle));
    waste(CauseKind::divergence, at, issue * idle, kWithQueueing * issue * idle);
    const double flops = runs * instruction.flops * (1 - idle);
    const auto of_peak = [&](measure::Arithmetic unit) {
      const double peak = operations_per_cycle(card_.capability, unit);
      return peak > 0 ? flops / peak * cycle_ : 0;
    };
    const double fp64_lanes = fp64_flops_per_cycle(card_.capability) / 2;
    switch (instruction.opcode) {
      case Opcode::fp32: found_.fp32_flops += flops, found_.fp32.add(at, of_peak(measure::Arithmetic::fp32)); break;
      case Opcode::tensor: found_.tensor.add(at, of_peak(measure::Arithmetic::sixteen_bits)); break;
      case Opcode::special_function: found_.special.add(at, runs * 32 / kSpecialLanes * cycle_ * (1 - idle)); break;
      case Opcode::fp64:
      case Opcode::fp64_conversion: {
        const double lanes = instruction.opcode == Opcode::fp64 ? fp64_lanes : std::min(fp64_lanes, kSpecialLanes);
        const double share = runs * 32 / lanes * cycle_ * (1 - idle);
        found_.fp64_flops += flops;
        waste(CauseKind::double_precision, at, share, share);
        break;
      }
      default: break;
    }
  }

  void add_access(std::size_t at) {
    const wire::Accesses& row = accesses_[at];
    if (row.requests == 0 || row.space == Space::none) return;
    const double passes = std::max(row.passes, row.fewest_passes) * cycle_;
    const double extra = passes - row.fewest_passes * cycle_;
    if (row.space == Space::host)
      return waste(CauseKind::host_memory, at, 0, row.sectors * kBusRoundTrip / found_.seconds);
    if (row.space == Space::local)
      return waste(CauseKind::local_memory, at, passes, kWithQueueing * (passes + row.sectors * kSectorBytes * byte_));
    if (row.space == Space::global) return add_global(at, passes, extra);

    const bool is_wasteful = row.passes >= kWasteful * row.fewest_passes;
    found_.loads.add(at, is_wasteful ? passes - extra : passes);
    if (is_wasteful && profile_.code[at].opcode == Opcode::shared_atomic) {
      waste(CauseKind::atomic_contention, at, 0, kWithQueueing * extra);  // the unit may merge them
    } else if (is_wasteful) {
      waste(CauseKind::bank_conflicts, at, extra, kWithQueueing * extra);
    }
  }

  void add_global(std::size_t at, double passes, double extra_passes) {
    const wire::Accesses& row = accesses_[at];
    if (row.writes == 0) {
      const double warps = profile_.shape.blocks() * profile_.warps_in_block();
      found_.most_latency += row.requests / warps * std::max(1.0, profile_.facts.waves) * kLoadLatency / found_.seconds;
    }
    waste(CauseKind::atomic_contention, at, 0, row.queued * kAtomicTurn / found_.seconds);
    if (row.sectors < kWasteful * row.fewest_sectors) return found_.loads.add(at, passes);
    found_.loads.add(at, passes - extra_passes);
    // A sector comes from L2 at twice the memory's rate. From the memory itself it takes its neighbour along, and a
    // part of one is written by reading it first.
    const double spare = (row.sectors - row.fewest_sectors) * kSectorBytes * byte_;
    const bool fits_cache = profile_.sector_bytes < card_.cache_bytes / 2;
    waste(CauseKind::uncoalesced, at, extra_passes,
          kWithQueueing * extra_passes + spare * (fits_cache && row.writes == 0 ? 0.5 : 2));
  }

  void add_memory() {
    const measure::Counters& counters = profile_.counters;
    const bool is_cached = profile_.warm && profile_.sector_bytes < card_.cache_bytes;
    double bytes = is_cached ? 0 : profile_.used_bytes;
    if (profile_.accesses.empty()) bytes = counters.dram_read_bytes + counters.dram_written_bytes;
    double on_gpu = 0;
    double all = 0;
    double moved = 0;
    for (const wire::Accesses& row : accesses_) {
      all += row.fewest_sectors;
      if (row.space == Space::global) on_gpu += row.fewest_sectors;
      if (row.space == Space::global || row.space == Space::local) moved += row.sectors;
    }
    if (on_gpu == 0) return found_.memory.add(0, (found_.bytes = all == 0 ? bytes : 0) * byte_);
    found_.bytes = bytes * on_gpu / (profile_.accesses.empty() ? moved : all);
    for (std::size_t at = 0; at < accesses_.size(); ++at) {
      if (accesses_[at].space == Space::global)
        found_.memory.add(at, found_.bytes * byte_ * accesses_[at].fewest_sectors / on_gpu);
    }
  }

  const KernelProfile& profile_;
  const Executions& executions_;
  const std::vector<wire::Accesses>& accesses_;
  const measure::Card& card_;
  double cycle_, byte_;  // the share of the time that one of each takes
  Demands found_;
};

}  // namespace

double fp64_flops_per_cycle(unsigned capability) {
  if (capability == 90 || capability == 100) return 128;
  return capability == 70 || capability == 80 ? 64 : 4;
}

Demands demands_of(const KernelProfile& profile, const Executions& executions,
                   const std::vector<wire::Accesses>& accesses) {
  return Tally(profile, executions, accesses).take();
}

}  // namespace kerntime
