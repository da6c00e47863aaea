// Telling kerntime's earlier outputs from files that an output must not replace.
#pragma once

#include <filesystem>
#include <string_view>

namespace kerntime {

bool holds_a_recording(const std::filesystem::path& file);
bool is_own_or_empty(const std::filesystem::path& file);

// What the file is, such as "source code", if a slip in the command is likelier than a wish to replace it. Else empty.
std::string_view precious_kind(const std::filesystem::path& file, bool for_a_recording);

}  // namespace kerntime
