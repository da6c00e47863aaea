// The regular expressions that users give.
#pragma once

#include <fmt/format.h>

#include <regex>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace kerntime {

// By default libstdc++ recurses for each character and starts afresh at each, so a long template name overflows the
// stack. Its other engine does not recurse so, and with a prefix that matches anything it needs only one pass.
class Pattern {
 public:
  explicit Pattern(const std::string& text)
      : regex_("[^]*(?:" + text + ")", std::regex::ECMAScript | std::regex_constants::__polynomial) {}

  [[nodiscard]] bool occurs_in(const std::string& text) const {
    return std::regex_search(text, regex_, std::regex_constants::match_continuous);
  }

 private:
  std::regex regex_;
};

// Throws an Error unless a Pattern can take it.
inline void check_pattern(const std::string& pattern, std::string_view option) {
  try {
    const std::regex alone(pattern);  // "a)(b" would pass inside brackets
    const Pattern usable(pattern);
  } catch (const std::regex_error& error) {
    if (error.code() == std::regex_constants::error_complexity)
      throw Error(fmt::format("{} {} has a back reference: write that part out again", option, pattern));
    throw Error(fmt::format("{} {} is not a regular expression: {}", option, pattern, error.what()));
  }
}

}  // namespace kerntime
