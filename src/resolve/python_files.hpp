#pragma once

#include <string_view>

namespace kerntime {

// Whether a Python file is the user's. PyTorch's profiler writes paths from where they are on sys.path, so an installed
// package looks like the user's own, and only its name tells them apart.
bool is_users_python(std::string_view path);

// A framework's code that only passes a call on, and is no use as its place.
bool is_plumbing(std::string_view path);

// The code in which timeit reads the clock on its caller's behalf.
bool is_timeit_template(std::string_view path);

}  // namespace kerntime
