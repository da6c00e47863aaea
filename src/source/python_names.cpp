#include "source/python_names.hpp"

#include <cctype>

#include "base/names.hpp"
#include "source/python_lines.hpp"

namespace kerntime {
namespace {

std::string first_called(std::string_view line, std::initializer_list<std::string_view> callees,
                         std::string_view argument = "") {
  for (const std::string_view callee : callees) {
    if (calls(line, callee)) return std::string(callee) + "(" + std::string(argument) + ")";
  }
  return {};
}

std::string or_else(std::string name, std::string_view otherwise) {
  return name.empty() ? std::string(otherwise) : std::move(name);
}

// PyTorch's C++ names have the overload after the operator's: add_Tensor, sum_dim_IntList. An operator that works in
// place ends in an underscore of its own.
std::string_view without_overload(std::string_view name) {
  for (std::size_t at = 1; at + 1 < name.size(); ++at) {
    const std::string_view rest = name.substr(at + 1);
    const bool is_overload = std::isupper(static_cast<unsigned char>(rest.front())) != 0 || rest.starts_with("dim_") ||
                             is_any_of(rest, {"dim", "int", "out", "self"});
    if (name[at] == '_' && is_overload) return name.substr(0, at);
  }
  return name;
}

}  // namespace

std::string_view torch_operator(std::string_view function) {
  constexpr std::string_view kPrefix = "at::_ops::";
  const std::size_t end = function.find("::call(");
  if (!function.starts_with(kPrefix) || end == std::string_view::npos || end < kPrefix.size()) return {};
  return function.substr(kPrefix.size(), end - kPrefix.size());
}

std::string name_of_operator(std::span<const std::string_view> operators, std::string_view line) {
  const std::string_view called = operators.back();
  if (called == "is_nonzero") return "`if tensor:`";
  if (is_any_of(called, {"item", "_local_scalar_dense"})) {
    return calls(line, ".item") ? ".item()" : or_else(first_called(line, {"float", "int"}, "tensor"), ".item()");
  }
  if (starts_with_any(called, {"nonzero", "where", "argwhere"}) && std::ranges::count(operators, "nonzero") != 0) {
    return called.starts_with("nonzero") ? "nonzero()" : std::string(called) + "()";
  }
  if (contains(called, "index") && std::ranges::count(operators, "nonzero") != 0) return "boolean mask";
  if (starts_with_any(called, {"to_d", "to_other"}) || is_any_of(called, {"_to_copy", "copy_"})) {
    return or_else(first_called(line, {".cpu", ".tolist", ".cuda", ".to", ".copy_", "torch.tensor", "torch.as_tensor"}),
                   called == "copy_" ? ".copy_()" : ".to()");
  }
  return "aten::" + std::string(without_overload(called));
}

std::string name_of_transfer(std::string_view line) {
  std::string name = first_called(line, {".item", ".cpu", ".get", "asnumpy", ".tolist", ".copy_to_host", "to_device",
                                         "device_get", "asarray", ".set", "nonzero"});
  if (name.empty()) name = first_called(line, {"float", "int", "bool", "print"}, "array");
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return name.empty() && starts_with_any(line, {"if ", "elif ", "while ", "assert "}) ? "`if array:`" : name;
}

std::string name_of_clock(std::string_view line) {
  return or_else(first_called(line, {"perf_counter", "perf_counter_ns", "monotonic", "monotonic_ns", "time.time",
                                     "time_ns", "process_time", "datetime.now", "default_timer", "timeit"}),
                 "the call");
}

bool names_a_copy(std::string_view name) {
  return is_any_of(name, {".cpu()", ".cuda()", ".to()", ".copy_()", "torch.tensor()", "torch.as_tensor()", ".get()",
                          "asnumpy()", ".copy_to_host()", "to_device()", "device_get()", "asarray()", ".set()"});
}

}  // namespace kerntime
