// Reading C++ function names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace kerntime {

inline constexpr auto kNowhere = std::string_view::npos;

// The name itself if it is not mangled.
std::string demangle(const std::string& name);

// "void ns::f<int>(int*) const" gives "ns::f<int>".
std::string_view qualified_name(std::string_view demangled);

// The same gives "ns::f", and leaves out internal namespaces.
std::string bare_name(std::string_view demangled);

// The same gives "f".
std::string base_name(std::string_view demangled);

// A name for a report: no parameters or internal namespaces, and long template arguments cut to "<…>".
std::string short_name(std::string_view demangled);

// The same gives {"int*"}. A name with no parameter list gives none.
std::vector<std::string_view> parameter_types(std::string_view demangled);

// The same gives 4: the size of what every pointer parameter points to. None if they differ, or one is no plain number.
std::optional<std::size_t> element_size(std::string_view demangled);

}  // namespace kerntime
