// How each framework spells the things that a fix asks for.
#pragma once

#include <string_view>

#include "trace/trace.hpp"

namespace kerntime {

enum class Framework : std::uint8_t { cuda, torch, cupy, jax, numba };

struct Spelling {
  std::string_view wait_for_all;    // "cudaDeviceSynchronize()"
  std::string_view wait_for_event;  // "cudaEventSynchronize()"
  std::string_view record_event;    // "cudaEventRecord()"
  std::string_view record_in;       // "cudaEventRecord(event, stream)"
  std::string_view join_streams;    // "cudaStreamWaitEvent()"
  std::string_view launch_less;     // a whole sentence
  std::string_view copy_and_go_on;  // and another
};

const Spelling& spelling_in(Framework framework);

// By a Python file or a library of its own, and `cuda` if the path is nobody's.
Framework framework_at(std::string_view path);

// The innermost on the stack. Failing that, for Python, one that the process has loaded.
Framework framework_of(const Trace& trace, StackId stack);

}  // namespace kerntime
