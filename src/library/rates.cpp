#include "library/rates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "library/measurement.hpp"
#include "measure/peak.hpp"
#include "report/timing_words.hpp"

namespace kerntime::library {
namespace {

using sampling::device_attribute;

void refuse(Result& result, double rate, double peak, std::string_view unit, std::string_view why) {
  result.above_peak = true;
  add_remark(result.note, fmt::format("no rate is given, since {} is above this GPU's peak of {}: {}",
                                      rate_in_words(rate, unit), rate_in_words(peak, unit), why));
}

double peak_bytes() {
  const double transfers = 2 * 1000.0 * device_attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  return transfers * device_attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
}

// What is written may still be in the cache when the work ends, and a warm cache serves as many reads too.
bool cache_explains(const Options& options, double seconds) {
  const double cached = (options.warm ? 2.0 : 1.0) * device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  return options.bytes - cached <= peak_bytes() * seconds;
}

void add_bytes(Result& result, const Options& options, double seconds) {
  const double peak = peak_bytes();
  const double rate = options.bytes / seconds;
  if (peak == 0 || rate <= peak) {
    result.bytes_per_second = rate;
    if (peak != 0) result.of_peak_bytes = rate / peak;
    return;
  }
  if (!options.warm || !cache_explains(options, seconds)) {
    return refuse(result, rate, peak, "B/s", "the work moves fewer bytes than stated, or they stay in the L2 cache");
  }
  result.bytes_per_second = rate;
  add_remark(result.note, "this rate is the L2 cache's, and above that of the GPU's memory");
}

// With no type stated, the share is of the 16-bit tensor cores' peak, as is usual, and any type's peak is possible.
void add_flops(Result& result, const Options& options, double seconds) {
  const unsigned capability = 10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                              device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const double hertz = std::max(1e3 * device_attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE), 1e6 * result.clock_mhz);
  const auto peak_or = [&](measure::Arithmetic otherwise) {
    return hertz * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
           operations_per_cycle(capability, measure::arithmetic_named(options.arithmetic).value_or(otherwise));
  };
  const double rate = options.flops / seconds;
  const double most = peak_or(measure::Arithmetic::four_bits);
  if (most != 0 && rate > most) {
    return refuse(result, rate, most, "FLOP/s", "the work does less arithmetic than stated, or in a narrower type");
  }
  result.flops_per_second = rate;
  if (most != 0) result.of_peak_flops = rate / peak_or(measure::Arithmetic::sixteen_bits);
}

}  // namespace

void add_rates(Result& result, const Options& options) {
  const double seconds = result.median_ns / measure::kSecond;
  if (options.items > 0) result.items_per_second = options.items / seconds;
  if (options.bytes > 0) add_bytes(result, options, seconds);
  if (options.flops > 0) add_flops(result, options, seconds);
}

bool is_impossibly_quick(const Result& result, const Options& options) {
  if (options.flops > 0 && !result.flops_per_second) return true;
  return result.above_peak && !cache_explains(options, result.median_ns / measure::kSecond);
}

}  // namespace kerntime::library
