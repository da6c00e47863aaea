#pragma once

#include <string>

#include "analysis/results.hpp"

namespace kerntime {

// docs/json.md lists the fields. They are a promise to scripts: add to them, but never remove or rename one.
std::string to_json(const Results& results);

}  // namespace kerntime
