#include "gpu/device_query.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/error.hpp"

namespace kerntime::gpu {
namespace {

// Pastes lose their layout and gain markup, so only the words are kept, with one space between them. What is not ASCII
// is a fancy space or quote, or the other half of a UTF-16 character.
std::string words_of(std::string text) {
  std::erase(text, '\0');
  text = std::regex_replace(text, std::regex("&(nbsp|quot|gt);|<[/a-z ]{1,12}>"), " ");
  std::string words;
  for (const char c : text) {
    const bool gap = c <= ' ' || c > '~' || std::string_view("*>`|\"#").find(c) != std::string_view::npos;
    if (!gap || !words.ends_with(' ')) words += gap ? ' ' : c;
  }
  return words;
}

// The first pattern that occurs.
bool find(const std::string& text, std::smatch& match, std::initializer_list<const char*> patterns) {
  for (const char* pattern : patterns) {
    if (std::regex_search(text, match, std::regex(pattern, std::regex::icase))) return true;
  }
  return false;
}

// A device's own lines, with no prose after them that might hold other numbers.
Card card_in(const std::string& text, const std::string& name) {
  std::smatch match;
  if (!find(text, match,
            {R"(Major ?/ ?Minor version number ?: ?(\d{1,4})\.(\d{1,4}))",
             R"(Major revision number ?: ?(\d{1,4}) (?:CUDA Capability )?Minor revision number ?: ?(\d{1,4}))"})) {
    throw Error(fmt::format("{} lacks the line \"CUDA Capability Major/Minor version number\"", name));
  }
  Card card{name, architecture_of(std::stoi(match[1]), std::stoi(match[2]))};
  if (!find(text, match,
            {R"(\( ?(\d{1,4}) ?\) Multiprocessors)", R"(Number of multiprocessors ?: ?(\d{1,4})\b)",
             R"(: ?(\d{1,4}) ?\(MP\))"}) ||
      std::stoi(match[1]) == 0) {
    throw Error(
        fmt::format("{} lacks the line with the number of multiprocessors, such as \"(13) Multiprocessors\"", name));
  }
  card.multiprocessors = std::stoi(match[1]);
  return card;
}

}  // namespace

PastedCard read_device_query(std::string text, std::optional<int> number) {
  const std::string words = words_of(std::move(text));
  // The name ends where one of the first lines of any version begins.
  const std::regex heading(
      R"(Device (\d{1,2}) ?: ?([^:]{1,80}?) ?(?=CUDA (Driver|Runtime|Capability)|Major revision|Total amount|\( ?\d{1,4}\) Multi))");
  std::optional<Card> card;
  std::vector<int> numbers;
  for (std::sregex_iterator at(words.begin(), words.end(), heading), end; at != end;) {
    numbers.push_back(std::stoi((*at)[1]));
    const std::string name = (*at)[2];
    const auto from = (*at)[0].second;
    const auto until = ++at != end ? (*at)[0].first : words.end();
    if (!card && number.value_or(numbers.back()) == numbers.back()) card = card_in({from, until}, name);
  }
  if (numbers.empty()) return {card_in(words, "the pasted GPU")};
  if (!card)
    throw Error(fmt::format("there is no device {}, only {}", number.value_or(0), fmt::join(numbers, " and ")));
  return {*card, numbers};
}

}  // namespace kerntime::gpu
