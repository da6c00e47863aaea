// The busiest unit's necessary work takes its share of the time. Each waste then gets the least that it can cost, and
// what is left is dealt out among the wastes up to the most. What even that leaves is the time of a loop that could not
// be counted, of too few threads, or of latency.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/why/demands.hpp"

namespace kerntime {
namespace {

using measure::Opcode;

// Tuned libraries reach 90% of the memory's peak, 75% of FP32's and 65% of the tensor cores'. Within a fifth of those,
// no advice of ours would gain much.
constexpr double kMemoryLimit = 0.7, kArithmeticLimit = 0.65, kTensorLimit = 0.55;
constexpr double kWorthNaming = 0.12;
constexpr double kBusy = 0.5;  // a unit, or the GPU's room for threads

class Explainer {
 public:
  explicit Explainer(const KernelProfile& profile) : profile_(profile) {
    const std::vector<double> blamed = blamed_samples(profile);
    const double all = std::accumulate(blamed.begin(), blamed.end(), 0.0);
    for (std::size_t at = 0; at < blamed.size() && all > 0; ++at) samples_.add(at, blamed[at] / all);
  }

  Explanation run() {
    if (const std::optional<Cause> limit = limit_reached()) {
      found_.causes = {*limit};
    } else {
      add_causes();
    }
    std::ranges::stable_sort(found_.causes, std::greater(), &Cause::share);
    add_lines();
    return std::move(found_);
  }

 private:
  [[nodiscard]] KernelLine line_of(std::size_t at) const {
    return at < profile_.lines.size() ? profile_.lines[at] : KernelLine();
  }

  [[nodiscard]] std::vector<std::pair<KernelLine, double>> costliest_lines(const Demand& demand) const {
    std::map<KernelLine, double> by_line;
    for (const auto& [at, share] : demand.by_instruction) by_line[line_of(at)] += share;
    std::vector<std::pair<KernelLine, double>> lines(by_line.begin(), by_line.end());
    std::ranges::stable_sort(lines, std::greater(),
                             [](const auto& each) { return std::pair(each.first.line != 0, each.second); });
    return lines;
  }

  [[nodiscard]] Cause cause_in(const Demand& demand, Cause cause) const {
    constexpr std::size_t kMostPlaces = 4;
    const auto lines = costliest_lines(demand);
    if (!lines.empty()) cause.place = lines.front().first;
    for (std::size_t i = 1; i < std::min(lines.size(), kMostPlaces) && lines[i].second > lines.front().second / 4;
         ++i) {
      if (lines[i].first.line != 0) cause.other_places.push_back(lines[i].first);
    }
    cause.share = std::min(cause.share, 1.0);
    return cause;
  }

  [[nodiscard]] double peak_of(double per_cycle) const { return per_cycle * demands_.hertz * card_.multiprocessors; }

  [[nodiscard]] Cause arithmetic(double share, CauseForm form) const {
    return {CauseKind::arithmetic, form, share,
            form == CauseForm::uncounted ? 0 : demands_.fp32_flops / demands_.seconds,
            peak_of(operations_per_cycle(card_.capability, measure::Arithmetic::fp32))};
  }

  [[nodiscard]] std::optional<Cause> limit_reached() const {
    if (demands_.memory.total >= kMemoryLimit) {
      return cause_in(demands_.memory,
                      {CauseKind::memory_bandwidth, CauseForm::usual, demands_.memory.total,
                       std::min(demands_.bytes / demands_.seconds, card_.bytes_per_second), card_.bytes_per_second});
    }
    const double tensor =
        profile_.counters.known ? profile_.counters.tensor_busy : demands_.tensor.total * demands_.of_multiprocessors;
    if (tensor >= kTensorLimit) {
      const double peak = peak_of(operations_per_cycle(card_.capability, measure::Arithmetic::sixteen_bits));
      return cause_in(demands_.tensor,
                      {CauseKind::tensor_cores, CauseForm::usual, tensor, std::min(tensor, 1.0) * peak, peak});
    }
    const double fp32 = demands_.fp32.total * demands_.of_multiprocessors;
    return fp32 >= kArithmeticLimit ? std::optional(cause_in(demands_.fp32, arithmetic(fp32, CauseForm::usual)))
                                    : std::nullopt;
  }

  [[nodiscard]] Cause cause_of(const Waste& waste, const Demand& cost) const {
    Cause cause = cause_in(cost, {.kind = waste.kind, .share = cost.total});
    wire::Accesses sum{};
    double writes = 0;
    for (const auto& [at, share] : cost.by_instruction) {
      const wire::Accesses& row = accesses_[at];
      if (line_of(at) != cause.place && waste.kind != CauseKind::local_memory) continue;
      if (waste.kind == CauseKind::divergence && profile_.code[at].opcode == Opcode::barrier) continue;
      sum = {sum.requests + row.requests,      sum.threads + row.threads,
             sum.sectors + row.sectors,        sum.fewest_sectors + row.fewest_sectors,
             sum.passes + row.passes,          sum.fewest_passes + row.fewest_passes,
             std::max(sum.queued, row.queued), row.space};
      writes += row.writes != 0 ? row.requests : 0;
    }
    if (writes == sum.requests) cause.form = CauseForm::stores;
    std::tie(cause.amount, cause.against) = evidence_for(cause, sum);
    if (waste.kind == CauseKind::atomic_contention && sum.space == wire::Space::shared)
      cause.form = CauseForm::in_shared_memory;
    return cause;
  }

  [[nodiscard]] std::pair<double, double> evidence_for(const Cause& cause, const wire::Accesses& sum) const {
    const double requests = std::max(sum.requests, 1.0);
    switch (cause.kind) {
      case CauseKind::uncoalesced: return {sum.sectors / requests, sum.fewest_sectors / requests};
      case CauseKind::bank_conflicts: return {sum.passes / requests, sum.fewest_passes / requests};
      case CauseKind::atomic_contention:
        return {sum.space == wire::Space::shared ? sum.passes / requests : sum.queued, sum.threads};
      case CauseKind::local_memory: return {32 * sum.sectors, profile_.facts.local_bytes};
      case CauseKind::host_memory:
        return {sum.requests, cause.share * profile_.timing.median / profile_.shape.blocks()};
      case CauseKind::divergence: return {threads_at_work(), 32};
      default: return {demands_.fp64_flops / demands_.seconds, peak_of(fp64_flops_per_cycle(card_.capability))};
    }
  }

  [[nodiscard]] double threads_at_work() const {
    const Demand& idle = std::ranges::find(demands_.wastes, CauseKind::divergence, &Waste::kind)->least;
    double working = 0;
    for (const auto& [at, share] : idle.by_instruction)
      working += demands_.issue.by_instruction.contains(at) ? demands_.issue.by_instruction.at(at) : 0;
    return 32 * working / (working + idle.total);
  }

  // Returns the share that is still unexplained.
  double add_wastes(double room) {
    double least = 0;
    double spare = 0;
    for (const Waste& waste : demands_.wastes)
      least += waste.least.total, spare += std::min(waste.most.total - waste.least.total, 10.0);
    const double dealt = std::clamp(room - least, 0.0, spare);
    for (const Waste& waste : demands_.wastes) {
      const double own_spare = waste.most.total - waste.least.total;
      const double of_least =
          least > room ? std::max(room, waste.kind == CauseKind::double_precision ? least : 0) / least : 1;
      const double of_spare = own_spare > 0 ? dealt * std::min(own_spare, 10.0) / spare / own_spare : 0;
      Demand cost;
      for (const auto& [at, most] : waste.most.by_instruction) {
        const double low = waste.least.by_instruction.contains(at) ? waste.least.by_instruction.at(at) : 0;
        cost.add(at, low * of_least + (most - low) * of_spare);
      }
      for (const auto& [at, share] : cost.by_instruction) modelled_.add(at, share);
      if (cost.total >= kWorthNaming) found_.causes.push_back(cause_of(waste, cost));
    }
    return std::max(room - least - dealt, 0.0);
  }

  [[nodiscard]] const Demand& busiest_unit() const {
    return *std::max({&demands_.memory, &demands_.loads, &demands_.issue, &demands_.tensor, &demands_.special},
                     [](const Demand* a, const Demand* b) { return a->total < b->total; });
  }

  void add_causes() {
    const double necessary = std::min(busiest_unit().total, 1.0);
    const double rest = add_wastes(1 - necessary);
    if (demands_.loads.total >= kBusy && demands_.loads.total >= demands_.issue.total) add_repeated_loads();
    if (profile_.timing.median < 2 * profile_.timing.floor) {
      found_.causes = {{CauseKind::latency, CauseForm::too_short, profile_.timing.floor / profile_.timing.median,
                        profile_.facts.occupancy, necessary, profile_.launched_at}};
      return;
    }
    if (add_too_few_threads(rest)) return;
    if (executions_.uncounted_loop && rest >= kBusy && demands_.most_latency < rest / 2)
      return add_uncounted_loop(*executions_.uncounted_loop, rest);
    if (!found_.causes.empty()) return;
    const Demand& computing = demands_.special.total > demands_.issue.total ? demands_.special : demands_.issue;
    if (computing.total >= kMemoryLimit)
      return found_.causes.push_back(cause_in(computing, arithmetic(computing.total, CauseForm::by_issue)));
    add_latency(rest, necessary);
  }

  void add_repeated_loads() {
    double bytes = 0;
    for (const auto& [at, share] : demands_.loads.by_instruction)
      bytes += accesses_[at].threads * profile_.code[at].bytes;
    found_.causes.push_back(cause_in(demands_.loads, {CauseKind::repeated_loads, CauseForm::usual, demands_.loads.total,
                                                      bytes, profile_.used_bytes}));
  }

  bool add_too_few_threads(double rest) {
    const wire::KernelFacts& facts = profile_.facts;
    const double threads = profile_.shape.blocks() * profile_.shape.threads_in_block();
    const double filled = facts.waves * facts.occupancy;
    const double lanes = profile_.shape.threads_in_block() / profile_.warps_in_block() / 32;
    Cause cause{.kind = CauseKind::too_few_threads, .amount = threads, .place = profile_.launched_at};
    if (facts.waves <= 1 && filled > 0 && filled < kBusy) {
      // A loop that was not counted keeps a scheduler busy from about four warps on.
      const double hidden = executions_.uncounted_loop && demands_.most_latency < rest / 2
                                ? std::min(1.0, 4 * filled / demands_.of_multiprocessors)
                                : 0;
      cause.share = 1 - demands_.of_multiprocessors * (1 - rest * (1 - hidden)) * lanes;
      cause.against = threads / lanes / filled;
    } else if (lanes <= kBusy) {
      cause = {
          CauseKind::too_few_threads, CauseForm::small_blocks, 1 - lanes, 1.0 * profile_.shape.threads_in_block(), 32,
          profile_.launched_at};
    }
    if (cause.share >= kBusy) found_.causes.push_back(cause);
    return cause.share >= kBusy;
  }

  // Its mix of instructions shows which unit it keeps busy.
  void add_uncounted_loop(const CodeRegion& loop, double rest) {
    Demand all;
    Demand fp64;
    Demand tensor;
    const double fp64_cycles = 64 / fp64_flops_per_cycle(card_.capability);
    const double tensor_peak = operations_per_cycle(card_.capability, measure::Arithmetic::sixteen_bits);
    for (std::size_t at = loop.first; at < loop.end; ++at) {
      const measure::Instruction& each = profile_.code[at];
      all.add(at, 0.25);
      if (each.opcode == Opcode::fp64 || each.opcode == Opcode::fp64_conversion)
        fp64.add(at, std::max(fp64_cycles, each.opcode == Opcode::fp64 ? 0 : 2.0));
      if (each.opcode == Opcode::tensor && tensor_peak > 0) tensor.add(at, each.flops / tensor_peak);
    }
    for (const auto& [at, cycles] : all.by_instruction) modelled_.add(at, rest * cycles / all.total);
    if (fp64.total >= kBusy * all.total) {
      std::erase_if(found_.causes,
                    [](const Cause& each) { return each.kind == CauseKind::double_precision; });  // its first round
      return found_.causes.push_back(cause_in(fp64, {CauseKind::double_precision, CauseForm::uncounted, rest}));
    }
    if (tensor.total >= all.total)
      return found_.causes.push_back(cause_in(tensor, {CauseKind::tensor_cores, CauseForm::uncounted, rest}));
    found_.causes.push_back(cause_in(all, arithmetic(rest, CauseForm::uncounted)));
  }

  void add_latency(double rest, double necessary) {
    Demand on_loads;
    for (std::size_t at = 0; at < accesses_.size(); ++at) {
      if (accesses_[at].space != wire::Space::global || accesses_[at].writes != 0) continue;
      on_loads.add(at, samples_.total == 0
                           ? accesses_[at].requests
                           : (samples_.by_instruction.contains(at) ? samples_.by_instruction.at(at) : 0));
    }
    const bool waits_for_loads = samples_.total > 0 ? on_loads.total >= 1.0 / 3 : demands_.most_latency >= rest;
    const Demand& where = waits_for_loads ? on_loads : (samples_.total > 0 ? samples_ : demands_.issue);
    for (const auto& [at, part] : where.by_instruction) modelled_.add(at, rest * part / where.total);
    const double occupancy = profile_.counters.known ? profile_.counters.occupancy : profile_.facts.occupancy;
    found_.causes.push_back(
        cause_in(where, {CauseKind::latency, waits_for_loads ? CauseForm::on_loads : CauseForm::usual, 1 - necessary,
                         occupancy, necessary}));
  }

  // Samples miss what a store or an atomic costs, since no warp waits for those where they are made.
  void add_lines() {
    for (const auto& [at, share] : busiest_unit().by_instruction) modelled_.add(at, share);
    const bool by_stores =
        std::ranges::any_of(found_.causes, [](const Cause& each) { return each.form == CauseForm::stores; });
    const Demand& shares = samples_.total > 0 && !by_stores ? samples_ : modelled_;
    std::map<KernelLine, double> lines;
    for (const KernelLine& line : profile_.lines) lines[line];
    for (const auto& [line, share] : costliest_lines(shares)) lines[line] = share / shares.total;
    for (const auto& [line, share] : lines) {
      if (line.line != 0) found_.lines.push_back({line, share});
    }
  }

  const KernelProfile& profile_;
  const measure::Card& card_ = profile_.facts.card;
  Executions executions_ = count_executions(profile_);
  std::vector<wire::Accesses> accesses_ =
      profile_.accesses.empty() ? accesses_from_counters(profile_, executions_) : profile_.accesses;
  Demands demands_ = demands_of(profile_, executions_, accesses_);
  Demand samples_, modelled_;
  Explanation found_;
};

}  // namespace

Explanation explain(const KernelProfile& profile) {
  const bool is_known = !profile.code.empty() && profile.timing.median > 0 && profile.facts.card.multiprocessors != 0 &&
                        (!profile.accesses.empty() || (profile.counters.known && !profile.stalls.empty()));
  return is_known ? Explainer(profile).run() : Explanation();
}

}  // namespace kerntime
