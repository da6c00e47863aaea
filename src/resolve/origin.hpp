// Which frames of a stack are the user's, and what the user called.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "resolve/packages.hpp"
#include "resolve/source_lines.hpp"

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
  poll,            // whether a stream or an event has finished
};

struct Origin {
  // The user's, innermost first. Where a profiler shows none, the range or operator round the call stands in.
  std::vector<FrameId> frames;
  std::string api;      // what the innermost one called: "cudaMemcpy", "thrust::sort", ".item()"
  std::string within;   // the package's Python function that made the call: "step (grad_scaler.py)"
  std::string spelled;  // where a frame has no line: the name that its source must have for the call, if known: "item"
  Request request = Request::other;
  Framework framework = Framework::cuda;  // that made it. Failing that, for a script, one that the process has loaded

  bool direct = false;      // the user asked for this very call: only the runtime or a binding lies between
  bool jumped = false;      // a function that ended in a jump made it, from a line that is not known
  bool deliberate = false;  // if it waits, that is no surprise: it was asked for, or is done only at first
  bool in_package = false;  // a package's Python code lies between the user's line and the call
  // The user wrote to a framework, which chooses the kernels, keeps the memory and records events of its own.
  bool through_framework = false;
  bool preparing = false;       // a package is compiling, or trying variants of a kernel
  bool starts_library = false;  // the user's call starts one of NVIDIA's libraries
  bool library_clock = false;  // a package or an extension read the clock, perhaps for a timer of its own
  bool by_profiler = false;     // a profiler's own code made it
  bool in_driver = false;       // the driver's own code did
  // These are as in wire/packages.hpp.
  bool by_math_library = false, stray_addresses = false, private_buffer = false;
};

class StackWalker {
 public:
  StackWalker(const Trace& trace, const Packages& packages, const SourceLines& source);

  // For the first call with its stack. `last_work` is its thread's last launch or copy, if there is one.
  [[nodiscard]] Origin origin_of(const Call& call, const Call* last_work) const;

 private:
  struct Walk;

  [[nodiscard]] Walk walk(const Call& call) const;
  [[nodiscard]] std::size_t runtime_depth(std::span<const FrameId> stack, std::string& api) const;
  [[nodiscard]] bool is_kernel_stub(FrameId frame, FrameId inner) const;
  [[nodiscard]] std::string_view function(FrameId frame) const { return trace_.text(trace_.frames[frame].function); }
  void name_native(const Call& call, const Call* last_work, const Walk& walk, Origin& origin) const;
  void name_by_line(const Call& call, const Call* last_work, const Walk& walk, Origin& origin) const;
  void name_by_frames(const Call& call, const Walk& walk, Origin& origin) const;

  const Trace& trace_;
  const Packages& packages_;
  const SourceLines& source_;
  std::set<std::string> kernels_;
};

}  // namespace kerntime
