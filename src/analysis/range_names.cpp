#include "analysis/range_names.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

namespace kerntime {
namespace {

constexpr std::size_t kShortestCount = 8, kLongestSweep = 32;

// Each run of digits; or a whole word that is hexadecimal, as an address or a part of a UUID is.
std::vector<std::string_view> numbers_in_name(std::string_view name) {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_hexadecimal = [](unsigned char c) { return std::isxdigit(c) != 0; };
  constexpr std::size_t kShortestHexadecimal = 4;
  std::vector<std::string_view> numbers;
  for (const char* at = name.begin(); (at = std::find_if(at, name.end(), is_in_word)) != name.end();) {
    const std::string_view word(at, std::find_if_not(at, name.end(), is_in_word));
    if (word.size() >= kShortestHexadecimal &&
        std::ranges::all_of(word.substr(word.starts_with("0x") ? 2 : 0), is_hexadecimal)) {
      numbers.push_back(word);
    } else {
      for (; (at = std::find_if(at, word.end(), is_digit)) != word.end(); at = numbers.back().end())
        numbers.emplace_back(at, std::find_if_not(at, word.end(), is_digit));
    }
    at = word.end();
  }
  return numbers;
}

// The values of one number, in names that differ only in numbers.
class NumberValues {
 public:
  void add(std::string_view value) {
    if (values_.size() <= kLongestSweep) values_.insert(value);
  }

  [[nodiscard]] bool counts() const {
    if (values_.size() < kShortestCount || values_.size() > kLongestSweep) return values_.size() > kLongestSweep;
    std::set<std::uint64_t> numbers;
    for (const std::string_view value : values_) {
      std::uint64_t number = 0;
      if (std::from_chars(value.begin(), value.end(), number).ptr != value.end()) return true;  // an id
      numbers.insert(number);
    }
    return *numbers.rbegin() - *numbers.begin() < numbers.size();
  }

 private:
  std::set<std::string_view> values_;
};

// With `sign` for each number that is chosen.
template <class Chosen>
std::string with_signs(std::string_view name, const std::vector<std::string_view>& numbers, char sign, Chosen chosen) {
  std::string text;
  const char* copied = name.begin();
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    if (!chosen(at)) continue;
    text.append(copied, numbers[at].begin()) += sign;
    copied = numbers[at].end();
  }
  return text.append(copied, name.end());
}

}  // namespace

RangeNames::RangeNames(const Trace& trace) : trace_(trace), series_(trace.ranges.empty() ? 0 : trace.texts.size()) {
  struct Family {
    std::vector<TextId> names;
    std::vector<NumberValues> numbers;
  };
  TextMap<Family> families;
  for (const Range& range : trace.ranges) {
    if (!range.name || series_[range.name]) continue;
    series_[range.name] = range.name;
    const std::string_view name = trace.text(range.name);
    const std::vector<std::string_view> numbers = numbers_in_name(name);
    Family& family = families[with_signs(name, numbers, '0', [](std::size_t /*at*/) { return true; })];
    family.names.push_back(range.name);
    family.numbers.resize(numbers.size());
    for (std::size_t at = 0; at < numbers.size(); ++at) family.numbers[at].add(numbers[at]);
  }
  for (const auto& [skeleton, family] : families) {
    std::vector<char> counts(family.numbers.size());
    std::ranges::transform(family.numbers, counts.begin(), &NumberValues::counts);
    if (std::ranges::count(counts, 1) == 0) continue;
    TextMap<TextId> firsts;
    for (const TextId id : family.names) {
      const std::string_view name = trace.text(id);
      const std::string pattern =
          with_signs(name, numbers_in_name(name), '#', [&](std::size_t at) { return counts[at]; });
      series_[id] = firsts.try_emplace(pattern, id).first->second;
      patterns_.try_emplace(series_[id], pattern);
    }
  }
}

std::string_view RangeNames::shown(TextId name) const {
  const auto pattern = patterns_.find(series_of(name));
  return pattern != patterns_.end() ? pattern->second : trace_.text(name);
}

}  // namespace kerntime
