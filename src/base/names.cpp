#include "base/names.hpp"

namespace kerntime {
namespace {

int nesting_change(char c) {
  if (contains("<([{", {&c, 1})) return 1;
  return contains(">)]}", {&c, 1}) ? -1 : 0;
}

// Splits at each `separator` that lies outside every bracket.
std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth = std::max(0, depth + nesting_change(text[at]));
    if (depth == 0 && at >= start && text.substr(at).starts_with(separator)) {
      parts.push_back(text.substr(start, at - start));
      start = at + separator.size();
    }
  }
  parts.push_back(text.substr(start));
  return parts;
}

// Where the parameter list opens, if the name ends with one.
std::size_t parameter_list(std::string_view name) {
  const std::size_t close = name.rfind(')');
  if (close == kNowhere || name.find_first_of(":>}", close) != kNowhere || name.ends_with("operator()"))
    return kNowhere;
  int depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return at;
  }
  return kNowhere;
}

// Numba tags each kernel with a long code for its options.
std::string_view without_abi_tags(std::string_view part) {
  const std::size_t tag = part.find("[abi:");
  return tag < part.find('<') ? part.substr(0, tag) : part;
}

std::string_view without_template_arguments(std::string_view part) {
  return part.starts_with("operator") ? part : part.substr(0, part.find('<'));
}

bool is_internal_namespace(std::string_view part) {
  return part == "(anonymous namespace)" || part == "detail" || part == "cuda_cub" ||
         starts_with_any(part, {"THRUST_", "CUB_", "_V_", "__", "_GLOBAL__N"});
}

template <class Rewrite>
std::string join_public_parts(std::string_view demangled, Rewrite rewrite) {
  const std::vector<std::string_view> parts = split_outside_brackets(qualified_name(demangled), "::");
  std::string name;
  for (const std::string_view& part : parts) {
    if (is_internal_namespace(part) && &part != &parts.back()) continue;
    name.append(name.empty() ? "" : "::").append(rewrite(without_abi_tags(part)));
  }
  return name;
}

std::optional<std::size_t> size_of(std::string_view type) {
  if (type.starts_with("unsigned ")) type.remove_prefix(9);
  if (is_any_of(type, {"char", "signed char", "bool"})) return 1;
  if (is_any_of(type, {"short", "__half", "__nv_bfloat16"})) return 2;
  if (is_any_of(type, {"int", "float", "uchar4"})) return 4;
  if (is_any_of(type, {"long", "long long", "double", "float2", "int2"})) return 8;
  if (is_any_of(type, {"float4", "int4", "double2"})) return 16;
  return std::nullopt;
}

}  // namespace

std::string_view qualified_name(std::string_view demangled) {
  demangled = demangled.substr(0, demangled.find(" [clone "));
  const std::string_view name = demangled.substr(0, parameter_list(demangled));
  // Only a template function's name carries its return type.
  return name.ends_with('>') && !contains(name, "operator ") ? split_outside_brackets(name, " ").back() : name;
}

std::string base_name(std::string_view demangled) {
  return std::string(without_template_arguments(split_outside_brackets(qualified_name(demangled), "::").back()));
}

std::string bare_name(std::string_view demangled) { return join_public_parts(demangled, without_template_arguments); }

std::string short_name(std::string_view demangled) {
  constexpr std::size_t kLongestPart = 40, kLongestName = 64;
  std::string name = join_public_parts(demangled, [](std::string_view part) {
    const std::string_view bare = without_template_arguments(part);
    return part.size() <= kLongestPart || bare == part ? std::string(part) : std::string(bare) + "<…>";
  });
  if (name.size() <= kLongestName) return name;
  const std::string bare = bare_name(demangled);
  return bare.size() <= kLongestName ? bare + "<…>" : bare.substr(0, kLongestName) + "…";
}

std::vector<std::string_view> parameter_types(std::string_view demangled) {
  const std::size_t open = parameter_list(demangled);
  if (open == kNowhere || demangled[open + 1] == ')') return {};
  return split_outside_brackets(demangled.substr(open + 1, demangled.rfind(')') - open - 1), ", ");
}

std::optional<std::size_t> element_size(std::string_view demangled) {
  std::optional<std::size_t> common;
  for (std::string_view type : parameter_types(demangled)) {
    if (!type.ends_with('*')) continue;
    type.remove_suffix(type.ends_with(" const*") ? 7 : 1);
    const std::optional<std::size_t> size = size_of(type);
    if (!size || (common && common != size)) return std::nullopt;
    common = size;
  }
  return common;
}

}  // namespace kerntime
