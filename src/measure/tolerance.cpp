#include "measure/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/names.hpp"

namespace kerntime::measure {
namespace {

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double sign = bits >> 15 != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * HUGE_VAL : NAN;
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25));
}

double from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
double from_single(std::uint32_t bits) { return std::bit_cast<float>(bits); }
double from_double(std::uint64_t bits) { return std::bit_cast<double>(bits); }

// An infinity is close to nothing.
double from_untyped(std::uint32_t bits) {
  const double value = from_single(bits);
  return std::abs(value) > 1e-19 && std::abs(value) < 1e19 ? value : HUGE_VAL;
}

template <class Bits>
bool all_close(std::span<const std::byte> a, std::span<const std::byte> b, double (*read)(Bits), double tolerance) {
  std::size_t at = 0;
  for (; at + sizeof(Bits) <= a.size(); at += sizeof(Bits)) {
    Bits one{};
    Bits other{};
    std::memcpy(&one, &a[at], sizeof one);
    std::memcpy(&other, &b[at], sizeof other);
    if (one == other) continue;
    const double x = read(one);
    const double y = read(other);
    if (std::isnan(x) && std::isnan(y)) continue;
    if (!std::isfinite(x - y) || std::abs(x - y) > tolerance * std::max(std::abs(x), std::abs(y))) return false;
  }
  return std::ranges::equal(a.subspan(at), b.subspan(at));
}

}  // namespace

Element element_of(std::string_view parameter_type) {
  if (!contains(parameter_type, "*")) return Element::untyped;
  if (contains_any(parameter_type, {"bfloat16", "BFloat16"})) return Element::bfloat;
  if (contains_any(parameter_type, {"__half", "Half"})) return Element::half;
  if (contains(parameter_type, "double")) return Element::twice;
  if (contains(parameter_type, "float")) return Element::single;
  const bool whole = starts_with_any(parameter_type, {"int", "uint", "unsigned", "signed", "long", "ulong", "short",
                                                      "ushort", "char", "uchar", "bool"});
  return whole ? Element::integer : Element::untyped;
}

bool is_within(std::span<const std::byte> a, std::span<const std::byte> b, Element element, double tolerance) {
  if (a.size() != b.size()) return false;
  switch (element) {
    case Element::untyped: return all_close(a, b, from_untyped, tolerance);
    case Element::half: return all_close(a, b, from_half, tolerance);
    case Element::bfloat: return all_close(a, b, from_bfloat, tolerance);
    case Element::single: return all_close(a, b, from_single, tolerance);
    case Element::twice: return all_close(a, b, from_double, tolerance);
    case Element::integer: break;
  }
  return std::ranges::equal(a, b);
}

}  // namespace kerntime::measure
