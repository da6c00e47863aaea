// Source text that is safe to keep, since secrets are in strings and comments.
#pragma once

#include "source/syntax.hpp"

namespace kerntime::source {

// The same lines, with "..." for each string and no comment but a suppression. Those that could not be parsed are
// empty.
std::string without_strings(Grammar grammar, std::string_view text);

}  // namespace kerntime::source
