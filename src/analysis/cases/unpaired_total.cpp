#include "analysis/cases/unpaired_total.hpp"

#include <algorithm>

#include "analysis/cases/case_choice.hpp"

namespace kerntime {
namespace {

// A standard error, as a share, for a time in place that has none of its own.
constexpr double kAssumedInPlace = 0.05;

// The errors are added in full, since whatever slows one kernel of a run may slow all.
struct Sum {
  double time = 0, error = 0;

  void add(double part, double relative_error) { time += part, error += part * relative_error; }

  void add(const KernelCase& of, bool in_place) {
    const measure::Timing& timing = of.timing();
    const bool has_error = timing.samples > 1 && timing.centre > 0 && in_place == (of.replayed.samples == 0);
    add(in_place && of.total > 0 ? of.total : static_cast<double>(of.launches) * timing.centre,
        has_error ? timing.centre_error / timing.centre : kAssumedInPlace);
  }

  [[nodiscard]] measure::Timing timing() const {
    constexpr std::uint32_t kMany = 2000;
    return {.samples = kMany, .centre = time, .centre_error = error};
  }
};

// A kernel with no partner counts if the other side would have listed it too.
Sum with_unpaired(Sum sum, const std::vector<KernelCase>& unpaired, const Selection& other) {
  for (const KernelCase& each : unpaired) {
    if (other.pattern.empty() || matches(each, other.pattern)) sum.add(each, true);
  }
  return sum;
}

}  // namespace

void add_unpaired_total(const Selection& a, const Selection& b, CompareResults& results) {
  std::array<Sum, 2> paired;
  if (b.pattern.empty()) paired[0].add(a.left_out, kAssumedInPlace);
  if (a.pattern.empty()) paired[1].add(b.left_out, kAssumedInPlace);
  for (const Compared& each : results.results) {
    const bool in_place =
        !each.replayed || each.a.varies || each.b.varies || each.a.replayed.by_events != each.b.replayed.by_events;
    paired[0].add(each.a, in_place);
    paired[1].add(each.b, in_place);
  }
  const Sum of_a = with_unpaired(paired[0], results.only_in_a, b);
  const Sum of_b = with_unpaired(paired[1], results.only_in_b, a);
  if (of_a.time <= 0 || of_b.time <= 0) return;
  const auto judged = [&](const Sum& one, const Sum& other) {
    return measure::judge_unpaired(one.timing(), other.timing(), {results.threshold, results.results.size() + 1});
  };
  results.total = {judged(of_a, of_b), of_a.time, of_b.time};

  // Kernels that a file lacks, though none of its own is gone, may only have been left out of it.
  const bool a_may_be_part = !a.is_known && b.is_known && results.only_in_a.empty();
  const bool b_may_be_part = !b.is_known && a.is_known && results.only_in_b.empty();
  if ((a_may_be_part || b_may_be_part) && judged(paired[0], paired[1]).verdict != results.total->verdict) {
    results.total->verdict = measure::Verdict::unsure;
    results.total->may_be_partial = true;
  }
}

}  // namespace kerntime
