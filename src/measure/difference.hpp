// How far apart two outputs are, and whether rounding or chance explains that.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace kerntime::measure {

// Untyped memory is read as floats where they are of an everyday size, which an integer below 500 million never is.
struct Element {
  enum class Kind : std::uint8_t { untyped, with_sign, without_sign, floating, bfloat };
  Kind kind = Kind::untyped;
  std::uint8_t bytes = 4;

  [[nodiscard]] bool is_real() const { return kind == Kind::floating || kind == Kind::bfloat; }
  bool operator==(const Element&) const = default;
};

// What a parameter of this demangled type points to.
Element element_of(std::string_view parameter_type);

// What summing in another order may cost. For `float` it is well below what TF32 or half precision costs.
double usual_tolerance(Element element);

struct Values {
  std::span<const std::byte> bytes;
  Element element;

  [[nodiscard]] std::size_t size() const { return bytes.size() / element.bytes; }
  [[nodiscard]] double operator[](std::size_t index) const;
};

struct Difference {
  double largest = 0;  // infinite beside a NaN or an infinity
  // The least tolerance that covers it, as a share of the larger value or of a typical one, whichever is more: a result
  // that cancels to nearly nothing keeps the rounding of its neighbours. It is never below the errors' root mean square
  // as a share of the values', and is infinite if integers differ.
  double share = 0;
  double squares = 0, fourth_powers = 0;  // of the errors, summed
};

// They must hold equally many elements.
Difference difference_between(const Values& a, const Values& b);

struct Agreement {
  enum class Kind : std::uint8_t { same, same_as_a_varies, unknown_type, a_is_erratic, differs };  // best first
  Kind kind = Kind::same;
  double largest_error = 0;

  [[nodiscard]] std::optional<bool> is_same() const;
  void add(const Agreement& other);  // of another array
};

// `repeat`, if given, is A's output on another run with the same input. B may differ from A as that does.
Agreement judge_output(const Values& a, const Values& b, const Values* repeat, std::optional<double> tolerance);

// With fewer repeats than this, a result of one random number would too often seem to differ.
inline constexpr std::size_t kRepeatsForVariation = 4;

}  // namespace kerntime::measure
