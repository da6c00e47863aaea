// Which frames of a stack are the user's, and what the user called.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "resolve/source_lines.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// What the user's line asked for, as far as that explains why a call beneath it waits.
enum class Request : std::uint8_t {
  other,
  value,           // an operator that reads a tensor's value: item(), float(), printing
  branch,          // a condition on a tensor
  copy,            // between the host and the GPU
  sized_by_data,   // a result whose shape depends on the data
  overflow_check,  // a gradient scaler's step
  thrust,          // one of Thrust's algorithms or vectors
};

struct Origin {
  std::vector<FrameId> frames;  // the user's, innermost first
  std::string api;              // what the innermost one called: "cudaMemcpy", "thrust::sort"
  bool direct = false;          // only the CUDA runtime lies between that frame and the call
  bool jumped = false;          // a function that ended in a jump made it, from a line that is not known
  // In Python, or in another profiler's trace.
  std::string within;       // the library function that made the call: "step (grad_scaler.py)"
  std::string spelled;      // the name that the user's Python source must have for it, if that is known: "item"
  bool deliberate = false;  // a wait that was asked for by name, though perhaps by a library
  bool in_package = false;  // a package's Python code lies between the user's line and the call
  bool preparing = false;   // a framework is compiling, or trying variants of a kernel
  Request request = Request::other;
  // The user wrote to a framework, which chooses the kernels, keeps the memory and records events of its own.
  bool through_framework = false;
};

// Whether calling it starts one of NVIDIA's libraries.
bool starts_a_library(std::string_view api);

// `stack` is innermost first, and has Python frames.
Origin find_python_origin(const Trace& trace, const Call& call, std::span<const FrameId> stack,
                          const SourceLines& source);

// `stack` is from the entry point outward. The origin always has a frame, if only a nameless range.
Origin find_imported_origin(const Trace& trace, const Call& call, std::span<const FrameId> stack);

class OriginFinder {
 public:
  OriginFinder(const Trace& trace, const SourceLines& source);

  // Depends only on the call's stack and entry point.
  [[nodiscard]] Origin find(const Call& call) const;

 private:
  [[nodiscard]] Origin find_native(const Call& call, const std::vector<FrameId>& stack) const;
  [[nodiscard]] std::size_t runtime_depth(const std::vector<FrameId>& stack, std::string& api) const;
  [[nodiscard]] bool is_users(const Frame& frame) const;
  [[nodiscard]] bool is_kernel_stub(const std::vector<FrameId>& stack, std::size_t depth) const;

  const Trace& trace_;
  const SourceLines& source_;
  std::set<std::string> kernels_;
  std::set<ModuleId> named_modules_;  // not stripped
};

}  // namespace kerntime
