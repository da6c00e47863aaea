#include "measure/difference.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/names.hpp"

namespace kerntime::measure {
namespace {

using Kind = Element::Kind;

template <class Number>
Number number_at(const std::byte* bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <class One, class Two, class Four, class Eight>
double whole_number_at(const std::byte* at, std::size_t bytes) {
  if (bytes <= 2) return bytes == 1 ? number_at<One>(at) : number_at<Two>(at);
  return bytes == 4 ? number_at<Four>(at) : static_cast<double>(number_at<Eight>(at));
}

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double sign = bits >> 15 != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * HUGE_VAL : NAN;
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25));
}

// Calls `visit` with each two elements that differ.
template <class Visit>
void for_differing(const Values& a, const Values& b, Visit visit) {
  const bool alike = a.element == b.element;
  const std::size_t width = a.element.bytes;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (alike && std::memcmp(&a.bytes[i * width], &b.bytes[i * width], width) == 0) continue;
    const double x = a[i];
    const double y = b[i];
    const bool equal = x == y || (std::isnan(x) && std::isnan(y));
    if (!equal || (alike && !a.element.is_real())) visit(x, y);  // two integers or two unknowns may read the same
  }
}

// The size whose rounding any value may have: that of the largest which differ, since a small result is often the sum
// of large terms. Those far above the median are left out, or a few huge ones, such as a mask's, would excuse every
// error.
double typical_size(const Values& a, const Values& b) {
  constexpr int kFractionBits = 52;
  constexpr std::size_t kExponents = 2048, kBinades = 5;  // so less than 32 times the median
  std::array<std::size_t, kExponents> counts{};
  std::array<double, kExponents + kBinades> largest{};
  std::size_t left = 0;
  for_differing(a, b, [&](double x, double y) {
    if (!std::isfinite(x - y)) return;
    const double size = std::min(std::abs(x), std::abs(y));
    const std::size_t exponent = std::bit_cast<std::uint64_t>(size) >> kFractionBits;
    largest.at(exponent) = std::max(largest.at(exponent), size);
    ++counts.at(exponent);
    ++left;
  });
  std::size_t median = 0;
  for (left = (left + 1) / 2; left > counts.at(median); ++median) left -= counts.at(median);
  return std::ranges::max(std::span(largest).subspan(median, kBinades));
}

// Below this size a `__half` loses digits, and a `float` may be flushed to zero.
double least_size(Element element) {
  if (element == Element{Kind::floating, 2}) return 0x1p-14;
  return element.bytes == 8 ? 0 : std::numeric_limits<float>::min() / usual_tolerance(element);
}

// The more errors there are of like size, the less their sum of squares moves from run to run.
bool is_like(const Difference& found, const Difference& own) {
  constexpr double kLuck = 4, kSteadyMargin = 1.25;
  const double errors = own.squares * own.squares / own.fourth_powers;
  return found.largest <= kLuck * own.largest &&
         std::sqrt(found.squares) <= (kSteadyMargin + kLuck / std::sqrt(errors)) * std::sqrt(own.squares);
}

bool may_be_rounding_of_another_type(const Values& a, const Values& b) {
  constexpr std::array<Element, 3> kOthers = {{{Kind::floating, 2}, {Kind::bfloat, 2}, {Kind::floating, 8}}};
  return std::ranges::any_of(kOthers, [&](Element other) {
    return difference_between({a.bytes, other}, {b.bytes, other}).share <= usual_tolerance(other);
  });
}

}  // namespace

Element element_of(std::string_view parameter_type) {
  if (!contains(parameter_type, "*") || contains(parameter_type, "**")) return {};
  if (contains_any(parameter_type, {"bfloat16", "BFloat16"})) return {Kind::bfloat, 2};
  if (contains_any(parameter_type, {"__half", "Half"})) return {Kind::floating, 2};
  if (contains(parameter_type, "double")) return {Kind::floating, 8};
  if (contains(parameter_type, "float")) return {Kind::floating, 4};
  const Kind kind = parameter_type.starts_with('u') ? Kind::without_sign : Kind::with_sign;
  for (const std::string_view prefix : {"unsigned ", "signed ", "u"}) {
    if (parameter_type.starts_with(prefix)) parameter_type.remove_prefix(prefix.size());
  }
  const std::string_view name = parameter_type.substr(0, parameter_type.find_first_of(" *1234"));
  if (is_any_of(name, {"char", "bool"})) return {kind, 1};
  if (name == "short") return {kind, 2};
  if (name == "int") return {kind, 4};
  return is_any_of(name, {"long", "longlong"}) ? Element{kind, 8} : Element();
}

double usual_tolerance(Element element) {
  if (element.kind == Kind::bfloat) return 4e-2;
  if (element.bytes == 2) return 5e-3;
  return element.bytes == 8 ? 1e-10 : 1e-4;
}

double Values::operator[](std::size_t index) const {
  const std::byte* at = &bytes[index * element.bytes];
  switch (element.kind) {
    case Kind::with_sign: return whole_number_at<std::int8_t, std::int16_t, int, std::int64_t>(at, element.bytes);
    case Kind::without_sign:
      return whole_number_at<std::uint8_t, std::uint16_t, unsigned, std::uint64_t>(at, element.bytes);
    case Kind::bfloat: return std::bit_cast<float>(std::uint32_t{number_at<std::uint16_t>(at)} << 16U);
    case Kind::floating:
      if (element.bytes == 2) return from_half(number_at<std::uint16_t>(at));
      return element.bytes == 4 ? number_at<float>(at) : number_at<double>(at);
    case Kind::untyped: break;
  }
  const double size = element.bytes == 4 ? std::abs(number_at<float>(at)) : HUGE_VAL;
  return size == 0 || (size > 1e-19 && size < 1e19) ? double{number_at<float>(at)} : HUGE_VAL;
}

Difference difference_between(const Values& a, const Values& b) {
  Difference found;
  if (a.element == b.element && a.bytes.size() == b.bytes.size() &&
      (a.bytes.empty() || std::memcmp(a.bytes.data(), b.bytes.data(), a.bytes.size()) == 0)) {
    return found;
  }
  const bool rounds = a.element.is_real() || a.element.kind == Kind::untyped;
  const double typical = typical_size(a, b);
  const double least = least_size(a.element);
  double sizes = 0;  // squared, and summed
  for_differing(a, b, [&](double x, double y) {
    const double error = std::isfinite(x - y) ? std::abs(x - y) : HUGE_VAL;
    const double own = std::max({least, std::abs(x), std::abs(y)});
    const double size = std::max(typical, own);
    sizes += own * own;
    found.largest = std::max(found.largest, error);
    found.share = std::max(found.share, !rounds || std::isinf(error) ? HUGE_VAL : (error > 0 ? error / size : 0));
    found.squares += error * error;
    found.fourth_powers += error * error * error * error;
  });
  // Small values may not all be off by a share of the largest.
  if (sizes > 0 && std::isfinite(sizes)) found.share = std::max(found.share, std::sqrt(found.squares / sizes));
  const std::size_t rest = a.bytes.size() % a.element.bytes;
  if (rest != 0 && !std::ranges::equal(a.bytes.last(rest), b.bytes.last(rest))) found.share = found.largest = HUGE_VAL;
  return found;
}

std::optional<bool> Agreement::is_same() const {
  if (kind == Kind::unknown_type || kind == Kind::a_is_erratic) return std::nullopt;
  return kind != Kind::differs;
}

void Agreement::add(const Agreement& other) {
  kind = std::max(kind, other.kind);
  largest_error = std::max(largest_error, other.largest_error);
}

Agreement judge_output(const Values& a, const Values& b, const Values* repeat, std::optional<double> tolerance) {
  const Difference found = difference_between(a, b);
  const auto as = [&](Agreement::Kind kind) { return Agreement{kind, found.largest}; };
  if (found.share <= tolerance.value_or(usual_tolerance(a.element))) return as(Agreement::Kind::same);
  if (repeat != nullptr) {
    const Difference own = difference_between(a, *repeat);
    if (std::isinf(own.largest)) return as(Agreement::Kind::a_is_erratic);
    if (own.largest > 0 && is_like(found, own)) return as(Agreement::Kind::same_as_a_varies);
  }
  const bool unknown =
      a.element.kind == Kind::untyped && (a.element.bytes != 4 || may_be_rounding_of_another_type(a, b));
  return as(unknown ? Agreement::Kind::unknown_type : Agreement::Kind::differs);
}

}  // namespace kerntime::measure
