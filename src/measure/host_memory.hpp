#pragma once

#include <cstdint>
#include <filesystem>

namespace kerntime::measure {

// The most host memory that one of kerntime's buffers may pin. Pinned pages cannot be swapped out, so taking too many
// would get some process killed. `root` holds /proc and /sys.
std::uint64_t pinning_limit(const std::filesystem::path& root = "/");

}  // namespace kerntime::measure
