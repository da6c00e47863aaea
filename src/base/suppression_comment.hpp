// The comment `kerntime: ignore RULE`.
#pragma once

#include <algorithm>
#include <string_view>

namespace kerntime {

// What follows "ignore" on a line with that comment, or else nothing. The space after the colon may be missing.
inline std::string_view suppressed_rules(std::string_view line) {
  constexpr std::string_view kTool = "kerntime:", kVerb = "ignore";
  for (std::size_t at = line.find(kTool); at != std::string_view::npos; at = line.find(kTool)) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t", at + kTool.size()), line.size()));
    if (line.starts_with(kVerb)) return line.substr(kVerb.size());
  }
  return {};
}

}  // namespace kerntime
