#include "measure/footprint.hpp"

#include <algorithm>
#include <bit>

namespace kerntime::measure {
namespace {

void extend(Footprint& footprint, const Stripe& next) {
  if (next.bits == 0 || next.count == 0) return;
  if (!footprint.empty() && footprint.back().end() == next.first && footprint.back().bits == next.bits) {
    footprint.back().count += next.count;
  } else {
    footprint.push_back(next);
  }
}

}  // namespace

void append(Footprint& footprint, std::uint64_t address, std::span<const std::uint64_t> bitmap) {
  for (std::size_t unit = 0; unit < bitmap.size(); ++unit)
    extend(footprint, {address / kStripeUnit + unit, 1, bitmap[unit]});
}

Footprint footprint_of(std::uint64_t address, std::uint64_t bytes) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const std::uint64_t first = address / kStripeUnit;
  const std::uint64_t last = (address + bytes) / kStripeUnit;
  const std::uint64_t head = kAll << address % kStripeUnit;
  const std::uint64_t tail = ~(kAll << (address + bytes) % kStripeUnit);
  Footprint footprint;
  extend(footprint, {first, 1, first == last ? head & tail : head});
  if (first == last) return footprint;
  extend(footprint, {first + 1, last - first - 1, kAll});
  extend(footprint, {last, 1, tail});
  return footprint;
}

Footprint common_to(const Footprint& a, const Footprint& b) {
  Footprint common;
  auto one = a.begin();
  auto other = b.begin();
  while (one != a.end() && other != b.end()) {
    const std::uint64_t first = std::max(one->first, other->first);
    const std::uint64_t end = std::min(one->end(), other->end());
    if (first < end) extend(common, {first, end - first, one->bits & other->bits});
    const std::uint64_t next = std::max(first, end);
    one = std::ranges::upper_bound(one, a.end(), next, {}, &Stripe::end);
    other = std::ranges::upper_bound(other, b.end(), next, {}, &Stripe::end);
  }
  return common;
}

std::uint64_t bytes_in(const Footprint& footprint) {
  std::uint64_t bytes = 0;
  for (const Stripe& stripe : footprint) bytes += stripe.count * static_cast<unsigned>(std::popcount(stripe.bits));
  return bytes;
}

std::uint64_t first_address(const Stripe& stripe) {
  return stripe.first * kStripeUnit + static_cast<unsigned>(std::countr_zero(stripe.bits));
}

}  // namespace kerntime::measure
