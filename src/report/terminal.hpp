#pragma once

#include <string>

#include "analysis/results.hpp"

namespace kerntime {

// A brief report has the first few rows of each list, and tables that fit 100 columns.
enum class Length : std::uint8_t { brief, full };

// The text does not depend on the terminal's size or the current folder, so a recording reads the same anywhere.
std::string to_text(const Results& results, bool colour, Length length = Length::brief);

// "1 error, 2 warnings", and the place and rule of the first. There must be one.
std::string findings_in_brief(const Results& results);

}  // namespace kerntime
