// One file that needs no network. The page draws itself from the command's JSON, with the scripts in html/.
#pragma once

#include <span>
#include <string>

#include "report/lanes.hpp"

namespace kerntime {

std::string to_html(const Results& results, std::span<const Lanes> processes);

// `command` is "bench", "tune", "compare" or "study". `json` and `text` are its other two reports.
std::string timings_to_html(std::string_view command, std::string_view json, std::string_view text);

}  // namespace kerntime
