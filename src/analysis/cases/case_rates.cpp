#include "analysis/cases/case_rates.hpp"

#include <fmt/format.h>

#include <map>

#include "base/error.hpp"

namespace kerntime {
namespace {

// With no rerun the card is unknown, and no rate could be refused.
void rate(KernelCase& each, double time, const measure::Workload& work, bool warm) {
  if (each.facts.known) each.rates = rates_of(work, each.facts.card, time, each.timing().megahertz, warm);
}

}  // namespace

void require_one_size(const std::vector<KernelCase>& cases, const measure::Workload& work) {
  if (!work.is_given()) return;
  std::map<std::string_view, measure::LaunchShape> shapes;
  for (const KernelCase& each : cases) {
    if (shapes.try_emplace(each.signature, each.shape).first->second == each.shape) continue;
    throw Error(
        fmt::format("--bytes and --flops describe one launch, but {} is launched in several shapes. Run the "
                    "program on one size",
                    each.name()));
  }
}

void add_rates(BenchResults& results, const measure::Workload& work) {
  for (KernelCase& each : results.cases) rate(each, each.timing().median, work, results.warm);
}

void add_rates(CompareResults& results, const measure::Workload& work, bool warm) {
  using enum measure::Verdict;
  for (Compared& each : results.results) {
    rate(each.a, each.a_time, work, warm || !each.replayed);
    rate(each.b, each.b_time, work, warm || !each.replayed);
    if (!(each.verdict == faster && each.b.rates.is_impossible) &&
        !(each.verdict == slower && each.a.rates.is_impossible)) {
      continue;
    }
    if (results.total && results.total->verdict == each.verdict) results.total->verdict = unsure;
    each.verdict = unsure;
  }
}

}  // namespace kerntime
