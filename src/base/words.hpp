// Numbers as a report writes them.
#pragma once

#include <string>

#include "base/units.hpp"

namespace kerntime {

std::string in_words(Time time);                                // "4.3 µs"
std::string in_words(const Dimensions& dimensions);             // "400×2"
std::string counted(std::size_t count, std::string_view noun);  // "1 kernel", "6,000 kernels"
std::string with_commas(std::uint64_t number);
std::string percent(Time part, Time whole);
std::string ordinal(std::size_t index);  // "first" for 0
std::string capitalized(std::string text);

}  // namespace kerntime
