#include "gpu/device_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/error.hpp"

namespace kerntime::gpu {
namespace {

// Pastes lose their layout and gain markup, so only the words are kept, with one space between them. What is not ASCII
// is a fancy space or quote, or the other half of a UTF-16 character.
std::string words_of(std::string text) {
  std::erase(text, '\0');
  text = std::regex_replace(text, std::regex("&(nbsp|quot|gt);|<[/a-z ]{1,12}>"), " ");
  text = std::regex_replace(text, std::regex(R"((\x1b|\^\[)?\[[0-9;]{1,20}m|\x1b\[[mK])"), "");  // colours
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

struct Section {
  int number;
  std::string name;
  std::size_t from, until = std::string::npos;
};

std::vector<Section> sections_of(const std::string& words) {
  // The name ends where one of the first lines of any version begins.
  const std::regex heading(
      R"(Device (\d{1,2}) ?: ?([^:]{1,80}?) ?(?=CUDA (Driver|Runtime|Capability)|Major revision|Total amount|\( ?\d{1,4}\) Multi))");
  std::vector<Section> sections;
  for (std::sregex_iterator at(words.begin(), words.end(), heading), end; at != end; ++at) {
    const auto start = static_cast<std::size_t>(at->position());
    if (!sections.empty()) sections.back().until = start;
    sections.push_back({std::stoi((*at)[1]), (*at)[2], start + static_cast<std::size_t>(at->length())});
  }
  if (!sections.empty()) return sections;
  // With no headings, each card after the first begins at its compute capability.
  const std::regex capability("Major ?/ ?Minor version number ?:|Major revision number ?:", std::regex::icase);
  for (std::sregex_iterator at(words.begin(), words.end(), capability), end; at != end; ++at) {
    const auto start = static_cast<std::size_t>(sections.empty() ? 0 : at->position());
    if (!sections.empty()) sections.back().until = start;
    sections.push_back({static_cast<int>(sections.size()), "the pasted GPU", start});
  }
  return sections;
}

}  // namespace

PastedCard read_device_query(std::string text, std::optional<int> number) {
  const std::string words = words_of(std::move(text));
  const std::vector<Section> sections = sections_of(words);
  if (sections.empty()) return {card_in(words, "the pasted GPU")};  // which says what it lacks
  std::vector<int> numbers(sections.size());
  std::ranges::transform(sections, numbers.begin(), &Section::number);
  const auto chosen = std::ranges::find(sections, number.value_or(numbers.front()), &Section::number);
  if (chosen == sections.end())
    throw Error(fmt::format("there is no device {}, only {}", number.value_or(0), fmt::join(numbers, " and ")));
  return {card_in(words.substr(chosen->from, chosen->until - chosen->from), chosen->name), numbers};
}

}  // namespace kerntime::gpu
