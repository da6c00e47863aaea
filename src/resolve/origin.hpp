// Which frames of a stack are the user's, and what the user called.
#pragma once

#include <string>
#include <vector>

#include "resolve/packages.hpp"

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
  FrameId package_frame;             // that of `within`
  std::vector<std::string> modules;  // the classes of the nn.Modules that were running, innermost first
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
  bool library_clock = false;   // a package or an extension read the clock, perhaps for a timer of its own
  bool by_profiler = false;     // a profiler's own code made it
  bool in_driver = false;       // the driver's own code did
  // These are as in wire/packages.hpp.
  bool by_math_library = false, stray_addresses = false, private_buffer = false;
  // Of a host access: its line is the condition of a loop, and of one with no body.
  bool in_loop_condition = false, spins = false;
};

}  // namespace kerntime
