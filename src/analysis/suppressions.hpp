// Findings that the user has accepted, in a file or in a comment.
#pragma once

#include <string>
#include <vector>

#include "analysis/results.hpp"

namespace kerntime {

struct Suppression {
  std::string rule;   // or "*"
  std::string place;  // a pattern for a file or a function
  std::uint32_t line = 0;
  std::string source;  // "ignore.txt:3"
};

// `name` is for messages. Throws an Error that names the line and the cause.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view name);

// Any frame of the finding's stack may match.
bool suppresses(const Suppression& suppression, const Finding& finding);

// Whether a line of its stack, or a comment line just above one, says `kerntime: ignore RULE`.
bool is_suppressed_in_source(const Finding& finding);

}  // namespace kerntime
