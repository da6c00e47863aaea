// --mine: installed code that counts as the user's.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/results.hpp"

namespace kerntime {

// What was typed, as a list for is_mine() in wire/installed.hpp. Throws an Error for what can be neither a package nor
// a folder.
std::string mine_list(std::span<const std::string> typed);

// Notes those that match no frame.
void note_unused_mine(std::span<const std::string> typed, std::span<const Recording> recordings, Results& results);

}  // namespace kerntime
