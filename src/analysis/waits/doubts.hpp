// The launches about which it matters what they really touch. Only these are watched, in a rerun.
#pragma once

#include <vector>

#include "analysis/facts.hpp"

namespace kerntime {

struct Doubts {
  std::vector<CallId> unordered;  // launches that nothing orders against some work of another stream
  std::vector<CallId> chosen;     // as many of those as are cheap to watch, and those that leave a wait unjudged
};

Doubts launches_in_doubt(const Facts& facts);

// A framework hides its kernels' pointers. This is the first such launch that is unordered and was not watched, or
// none.
CallId first_unordered_in_a_framework(const Facts& facts);

}  // namespace kerntime
