// The .kt recording: a SQLite database. docs/outputs.md describes it.
#pragma once

#include <filesystem>

#include "trace/trace.hpp"

namespace kerntime {

// `path` must not exist, or be empty. Throws an Error with the cause alone, since the path may be a temporary one.
void write_kt(const Recording& recording, const std::filesystem::path& path);

// Whether the first bytes of a file mark it as a recording.
bool is_kt_header(std::string_view start);

// Throws an Error that names the file and the cause.
Recording read_kt(const std::filesystem::path& path);

}  // namespace kerntime
