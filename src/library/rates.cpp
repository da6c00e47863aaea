#include "library/rates.hpp"

#include "library/measurement.hpp"
#include "report/timing_words.hpp"

namespace kerntime::library {
namespace {

measure::Rates rates_for(const Result& result, const Options& options) {
  const measure::Workload work{options.bytes, options.flops, measure::arithmetic_named(options.arithmetic)};
  if (!work.is_given()) return {};
  return rates_of(work, sampling::current_card(), result.median_ns, result.clock_mhz, options.warm);
}

}  // namespace

void add_rates(Result& result, const Options& options) {
  if (options.items > 0) result.items_per_second = options.items / (result.median_ns / measure::kSecond);
  const measure::Rates rates = rates_for(result, options);
  result.bytes_per_second = rates.bytes.value();
  result.of_peak_bytes = rates.bytes.of_peak();
  result.flops_per_second = rates.flops.value();
  result.of_peak_flops = rates.flops.of_peak();
  result.above_peak = rates.bytes.is_refused || rates.flops.is_refused;
  for (const std::string& caveat : caveats_on(rates)) add_remark(result.note, caveat);
}

bool is_impossibly_quick(const Result& result, const Options& options) {
  return rates_for(result, options).is_impossible;
}

}  // namespace kerntime::library
