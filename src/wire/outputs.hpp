// What one launch reads and writes, in a form that another program's launch can be set against.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "measure/difference.hpp"

namespace kerntime::wire {

// The values go into a file whose name is the plan's with this added.
inline constexpr const char* kValuesSuffix = ".values";
inline constexpr std::uint64_t kMostValueBytes = 1 << 30, kNotStored = ~std::uint64_t{0};

// An array whose old values do not matter to the launch is taken from a run on zeros. Otherwise a kernel that skips
// work would pass wherever an earlier one has left the right values.
struct Array {
  std::uint64_t bytes = 0;
  measure::Element element;
  bool is_writable = false, is_written = false;
  std::uint64_t input = 0, output = 0;  // digests. The input's is 0 if it is all zeros, or does not matter
  std::uint64_t before = 0, after = 0;  // digests in the program's own run, which link a launch to the next
  std::uint64_t offset = kNotStored;    // of the output's values in the file
};

struct Outputs {
  std::uint32_t array_count = 0, scalar_count = 0;
  std::array<Array, 24> all_arrays{};
  std::array<std::uint64_t, 40> all_scalars{};  // a digest of each argument that is more than an address

  [[nodiscard]] std::span<const Array> arrays() const { return std::span(all_arrays).first(array_count); }
  [[nodiscard]] std::span<const std::uint64_t> scalars() const { return std::span(all_scalars).first(scalar_count); }
};

}  // namespace kerntime::wire
