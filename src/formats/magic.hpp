// The bytes with which each kind of file begins.
#pragma once

#include <string_view>

namespace kerntime::magic {

inline constexpr std::string_view kSqlite = "SQLite format 3";
inline constexpr std::string_view kGzip = "\x1f\x8b";
inline constexpr std::string_view kZstd = "\x28\xB5\x2F\xFD";

}  // namespace kerntime::magic
