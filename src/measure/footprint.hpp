// A set of bytes of memory, exact to the byte. An array takes one row, and so does every other element of one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kerntime::measure {

// Consecutive units of 64 bytes, which all hold the same bytes of the set.
struct Stripe {
  std::uint64_t first = 0, count = 0;
  std::uint64_t bits = 0;  // the lowest is the unit's first byte

  [[nodiscard]] std::uint64_t end() const { return first + count; }
  bool operator==(const Stripe&) const = default;
};
inline constexpr std::uint64_t kStripeUnit = 64;

using Footprint = std::vector<Stripe>;  // in order

// Adds a bitmap of the bytes from `address` on, which is a multiple of the unit, and past all that is there.
void append(Footprint& footprint, std::uint64_t address, std::span<const std::uint64_t> bitmap);

Footprint footprint_of(std::uint64_t address, std::uint64_t bytes);
Footprint common_to(const Footprint& a, const Footprint& b);

std::uint64_t bytes_in(const Footprint& footprint);
std::uint64_t first_address(const Stripe& stripe);

}  // namespace kerntime::measure
