#include "measure/rates.hpp"

#include <algorithm>

#include "measure/timing.hpp"

namespace kerntime::measure {
namespace {

// With no type stated, the share is of the 16-bit tensor cores' peak, as is usual, and any type's peak is possible.
Rate flops_of(const Workload& work, const Card& card, double seconds, double megahertz) {
  const auto peak_or = [&](Arithmetic otherwise) {
    return 1e6 * std::max(card.megahertz, megahertz) * card.multiprocessors *
           operations_per_cycle(card.capability, work.arithmetic.value_or(otherwise));
  };
  const double rate = work.flops / seconds;
  const double most = peak_or(Arithmetic::four_bits);
  return most != 0 && rate > most ? Rate{rate, most, true} : Rate{rate, peak_or(Arithmetic::sixteen_bits)};
}

}  // namespace

Rates rates_of(const Workload& work, const Card& card, double nanoseconds, double megahertz, bool warm) {
  if (nanoseconds <= 0) return {};
  const double seconds = nanoseconds / kSecond;
  Rates rates{{work.bytes / seconds, card.bytes_per_second}, flops_of(work, card, seconds, megahertz)};
  rates.is_impossible = rates.flops.is_refused;
  if (card.bytes_per_second == 0 || rates.bytes.stated <= card.bytes_per_second) return rates;

  // What is written may still be in the cache when the work ends, and a warm cache serves as many reads too.
  const bool cache_explains = work.bytes - (warm ? 2 : 1) * card.cache_bytes <= card.bytes_per_second * seconds;
  rates.is_impossible |= !cache_explains;
  rates.bytes.is_refused = !warm || !cache_explains;
  if (!rates.bytes.is_refused) rates.bytes.peak = 0;
  rates.is_of_cache = !rates.bytes.is_refused;
  return rates;
}

}  // namespace kerntime::measure
