#pragma once

#include <string>

namespace kerntime {

// The path of the Sanitizer API: as the user chose it, in a toolkit, or in a Python environment on the PATH. Throws an
// Error that says how to get it.
std::string find_sanitizer_library();

}  // namespace kerntime
