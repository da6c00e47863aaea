// The .kt recording: a SQLite database. docs/recordings.md describes it.
#pragma once

#include <filesystem>

#include "trace/trace.hpp"

namespace kerntime {

// `path` must not exist, or be empty. Throws an Error with the cause alone, since the path may be a temporary one.
void write_kt(const Recording& recording, const std::filesystem::path& path);

// Throws an Error that names the file and the cause.
Recording read_kt(const std::filesystem::path& path);

}  // namespace kerntime
