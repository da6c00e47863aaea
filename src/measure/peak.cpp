#include "measure/peak.hpp"

#include <algorithm>
#include <array>

namespace kerntime::measure {
namespace {

struct Units {
  unsigned capability;
  std::array<double, 5> by_arithmetic;
};

// The data sheets' rates over the multiprocessors and the boost clock, for the fastest card of each kind.
constexpr std::array<Units, 8> kRates = {{
    {70, {128, 128, 1024, 1024, 1024}},
    {75, {128, 128, 1024, 2048, 4096}},
    {80, {128, 1024, 2048, 4096, 8192}},
    {86, {256, 512, 1024, 2048, 4096}},
    {89, {256, 512, 1024, 2048, 4096}},
    {90, {256, 2048, 4096, 8192, 8192}},
    {100, {256, 4096, 8192, 16384, 32768}},
    {120, {256, 512, 1024, 2048, 4096}},
}};

}  // namespace

std::optional<Arithmetic> arithmetic_named(std::string_view name) {
  if (name == "fp32") return Arithmetic::fp32;
  if (name == "tf32") return Arithmetic::tf32;
  if (name == "fp16" || name == "bf16") return Arithmetic::sixteen_bits;
  if (name == "fp8" || name == "int8") return Arithmetic::eight_bits;
  return name == "fp4" ? std::optional(Arithmetic::four_bits) : std::nullopt;
}

double operations_per_cycle(unsigned capability, Arithmetic arithmetic) {
  const auto* const found = std::ranges::find(kRates, capability, &Units::capability);
  return found != kRates.end() ? found->by_arithmetic.at(static_cast<std::size_t>(arithmetic)) : 0;
}

}  // namespace kerntime::measure
