// Telling a password or a token on a command line from an ordinary argument.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerntime {

// What stands in a secret's place. A shell needs no quotes round it.
inline constexpr std::string_view kRedacted = "REDACTED";

// Whether the value of an option, variable, header or field is a secret: "--api-key" has one, and "--sort-key" none.
bool names_a_secret(std::string_view name, std::string_view value);

// The parts of `text` that show by themselves that they are secrets: after such a name and "=" or ":", in a URL, or by
// their own form. They are in order and do not overlap. If `text` is one argument, a value that follows its first name
// runs to its end.
std::vector<std::string_view> secrets_within(std::string_view text, bool is_one_argument);

}  // namespace kerntime
