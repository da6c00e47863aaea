// PyTorch's profiler JSON, plain or compressed. docs/traces.md says what is read.
#pragma once

#include <filesystem>

#include "trace/trace.hpp"

namespace kerntime {

struct KinetoOptions {
  std::size_t threads = 1;
  std::size_t window_bytes = 1U << 20U;
};

// Throws an Error with the cause alone.
Recording read_kineto(const std::filesystem::path& path, const KinetoOptions& options);

}  // namespace kerntime
