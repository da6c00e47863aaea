#include "base/words.hpp"

#include <fmt/format.h>

#include <cmath>

namespace kerntime {

std::string in_words(Time time) {
  auto value = static_cast<double>(time.count());
  if (std::abs(value) < 1000) return fmt::format("{} ns", time.count());
  const char* unit = "";
  for (const char* larger : {"µs", "ms", "s"}) {
    if (std::abs(value) < 999.5) break;
    value /= 1000;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", value, std::abs(value) < 99.95 ? 1 : 0, unit);
}

std::string in_words(const Dimensions& dimensions) {
  auto end = dimensions.end();
  while (end - dimensions.begin() > 1 && *(end - 1) == 1) --end;
  return fmt::format("{}", fmt::join(dimensions.begin(), end, "×"));
}

std::string with_commas(std::uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(std::size_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  if (noun == "copy") return with_commas(count) + " copies";
  return fmt::format("{} {}{}", with_commas(count), noun, noun.ends_with("ch") || noun.ends_with('s') ? "es" : "s");
}

std::string percent(Time part, Time whole) {
  return fmt::format("{:.0f}%", std::min(share_of(part, whole), 1.0) * 100);
}

std::string ordinal(std::size_t index) {
  constexpr std::array kWords = {"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"};
  if (index < kWords.size()) return kWords[index];
  constexpr std::array kEndings = {"th", "st", "nd", "rd"};
  const std::size_t number = index + 1;
  return fmt::format("{}{}", number, kEndings[number % 10 > 3 || number % 100 / 10 == 1 ? 0 : number % 10]);
}

// Only our own first words: a function's name keeps its spelling.
std::string capitalized(std::string text) {
  if (text.starts_with("the ") || text.starts_with("a ")) text[0] = text[0] == 't' ? 'T' : 'A';
  return text;
}

}  // namespace kerntime
