#pragma once

#include "wire/installed.hpp"

namespace kerntime {

// The code in which timeit reads the clock on its caller's behalf.
inline bool is_timeit_template(std::string_view path) {
  return (traits_of(Code::python, path) & trait::timeit_loop) != 0;
}

}  // namespace kerntime
