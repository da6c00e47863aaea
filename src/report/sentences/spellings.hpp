// How each framework spells the things that a fix asks for.
#pragma once

#include <string_view>

#include "resolve/packages.hpp"

namespace kerntime {

struct Spelling {
  std::string_view wait_for_all;    // "cudaDeviceSynchronize()"
  std::string_view wait_for_event;  // "cudaEventSynchronize()"
  std::string_view record_event;    // "cudaEventRecord()"
  std::string_view record_in;       // "cudaEventRecord(event, stream)"
  std::string_view join_streams;    // "cudaStreamWaitEvent()"
  std::string_view launch_less;     // a whole sentence
  std::string_view copy_and_go_on;  // as are the rest
  std::string_view pin, compile_once, allow_tf32;
};

const Spelling& spelling_in(Framework framework);

}  // namespace kerntime
