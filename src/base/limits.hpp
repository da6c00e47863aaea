// What a file may hold, all far above real use. docs/safety.md lists them.
#pragma once

#include <cstddef>

namespace kerntime::limits {

inline constexpr std::size_t kMebibyte = 1U << 20U;

inline constexpr std::size_t kName = kMebibyte;  // also once it is demangled
inline constexpr std::size_t kStackDepth = 4096;

inline constexpr std::size_t kJsonValue = 256 * kMebibyte;
inline constexpr int kJsonDepth = 64;
inline constexpr std::size_t kDatabaseValue = 16 * kMebibyte;

// How far compressed data may grow, once it is that large.
inline constexpr std::size_t kExpansion = 250, kExpansionAbove = 64 * kMebibyte;

inline constexpr std::size_t kSavedResults = 64 * kMebibyte;
inline constexpr std::size_t kTextFile = kMebibyte;  // suppressions, a deviceQuery paste, or a script to quote

inline constexpr std::size_t kQuotedLine = 400;  // a recording keeps this much of a line of source

}  // namespace kerntime::limits
