#include "source/python_lines.hpp"

#include <cctype>
#include <optional>
#include <string>

#include "base/names.hpp"

namespace kerntime {
namespace {

std::size_t indent_of(std::string_view line) { return line.find_first_not_of(" \t"); }

std::string_view code_of(std::string_view line) {
  line.remove_prefix(std::min(indent_of(line), line.size()));
  if (line.starts_with("async ")) line.remove_prefix(std::string_view("async ").size());
  return line.substr(0, line.find('#'));
}

// The index after the block that opens at `start`. A closing bracket at the margin ends a long list of parameters.
std::size_t end_of_block(std::span<const std::string_view> source, std::size_t start) {
  const auto is_inside = [&](std::string_view line) {
    return code_of(line).empty() || code_of(line).starts_with(')') || indent_of(line) > indent_of(source[start]);
  };
  std::size_t end = start + 1;
  while (end < source.size() && is_inside(source[end])) ++end;
  return end;
}

std::optional<std::size_t> definition_of(std::span<const std::string_view> source, std::string_view function,
                                         std::size_t near) {
  const std::string opening = "def " + std::string(function) + "(";
  while (near < source.size() && code_of(source[near]).starts_with('@')) ++near;
  for (std::size_t at = near + 1; at-- > 0 && near < source.size();) {
    if (code_of(source[at]).starts_with(opening))
      return near < end_of_block(source, at) ? std::optional(at) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

bool calls(std::string_view line, std::string_view callee) {
  const std::string call = std::string(callee) + "(";
  line = code_of(line);
  for (std::size_t at = line.find(call); at != std::string_view::npos; at = line.find(call, at + 1)) {
    const char before = at == 0 || callee.starts_with('.') ? ' ' : line[at - 1];
    if (std::isalnum(static_cast<unsigned char>(before)) == 0 && before != '_') return true;
  }
  return false;
}

std::vector<std::uint32_t> lines_that_call(std::span<const std::string_view> source, std::string_view function,
                                           std::uint32_t near, std::string_view callee) {
  std::size_t at = 0;
  std::size_t end = source.size();
  if (function != "<module>") {
    const std::optional<std::size_t> definition = near != 0 ? definition_of(source, function, near - 1) : std::nullopt;
    if (!definition) return {};
    at = *definition + 1;
    end = end_of_block(source, *definition);
  }
  std::vector<std::uint32_t> lines;
  while (at < end) {
    const std::string_view code = code_of(source[at]);
    const bool is_nested = starts_with_any(code, {"def ", "class "});
    if (!is_nested && calls(code, callee)) lines.push_back(static_cast<std::uint32_t>(at + 1));
    at = is_nested ? end_of_block(source, at) : at + 1;
  }
  return lines;
}

}  // namespace kerntime
