// Reading C++ function names and source paths.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime {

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

std::string_view file_name(std::string_view path);

// Whether a source file belongs to the system, the CUDA toolkit, an installed package, or nvcc's generated code.
bool is_installed_source(std::string_view path);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

inline bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, text) != 0;
}

}  // namespace kerntime
