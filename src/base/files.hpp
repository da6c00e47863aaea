#pragma once

#include <filesystem>
#include <string>

namespace kerntime {

// A whole file or pipe. `limit` is a whole number of MiB. Throws an Error with the cause alone.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

}  // namespace kerntime
