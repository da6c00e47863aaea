#pragma once

#include <cstdint>

#include "trace/trace.hpp"

namespace kerntime::kt {

bool is_in_version_1(std::string_view table, std::string_view column);

// Gives what was read from a file of that version the meaning that the model has today.
void migrate(Recording& recording, std::uint64_t version);

}  // namespace kerntime::kt
