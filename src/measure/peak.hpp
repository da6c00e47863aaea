// The most arithmetic that a card can do.
#pragma once

#include <optional>
#include <string_view>

namespace kerntime::measure {

enum class Arithmetic : unsigned char { fp32, tf32, sixteen_bits, eight_bits, four_bits };

inline constexpr std::string_view kArithmeticNames = "fp32, tf32, fp16, bf16, fp8, int8 or fp4";
std::optional<Arithmetic> arithmetic_named(std::string_view name);

// Of one multiprocessor in one cycle, dense, with a multiply-add as two. `capability` is 90 for 9.0. Where the card has
// no unit for the type, that of the next wider one. 0 for a card that is not known.
double operations_per_cycle(unsigned capability, Arithmetic arithmetic);

}  // namespace kerntime::measure
