// The words that name a call and its place.
#pragma once

#include <fmt/format.h>

#include <string>

#include "resolve/place.hpp"

namespace kerntime {

std::string words_of(const CallName& name);  // empty for none
inline std::string words_of(const Place& place) { return words_of(place.name); }

// For the start of a sentence.
std::string capitalized(const CallName& name);

// "replace.cu:41", "step (train.py)" where only the function is known, or else the place's own words.
std::string short_place(const Place& place, std::size_t frame);

}  // namespace kerntime

template <>
struct fmt::formatter<kerntime::CallName> : fmt::formatter<std::string_view> {
  auto format(const kerntime::CallName& name, format_context& context) const {
    return fmt::formatter<std::string_view>::format(kerntime::words_of(name), context);
  }
};
