#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace kerntime {

// A whole file or pipe. `limit` is a whole number of MiB. Throws an Error with the cause alone.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

// Tells an edited file from the original. It is too short to give the text away.
std::uint32_t digest_of(std::string_view text);

// The same whatever the line ends are, and with a byte-order mark or without.
std::uint32_t digest_of_lines(std::string_view text);

}  // namespace kerntime
