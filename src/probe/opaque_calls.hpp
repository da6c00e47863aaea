// Wrappers for the entry points whose parameters the probe does not know. They log that a call was made, and no more.
#pragma once

#include <string_view>

namespace kerntime::probe {

// Of a name or a symbol that has no row.
bool needs_opaque_wrapper(std::string_view symbol);

// What to give a program that has looked up the driver's `target` by it.
void* opaque_wrapper(std::string_view symbol, void* target);

}  // namespace kerntime::probe
