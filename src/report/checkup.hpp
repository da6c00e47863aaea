#pragma once

#include <string>

#include "base/checkup.hpp"

namespace kerntime {

std::string to_text(const Checkup& checkup, bool colour);
std::string to_json(const Checkup& checkup);

}  // namespace kerntime
