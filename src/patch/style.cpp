#include "patch/style.hpp"

#include <algorithm>
#include <map>

#include "wire/packages.hpp"

namespace kerntime::patch {
namespace {

// The name by which an import in this block makes a module known: "cp" after `import cupy as cp`, and "cuda" for
// "numba.cuda" after `from numba import cuda`. Only one that has surely run by that line counts.
std::string imported_as(Syntax block, std::uint32_t line, const std::string& module) {
  for (const Syntax& statement : block.children()) {
    if (!statement.type().starts_with("import_") || statement.line() >= line) continue;
    const std::string package = statement["module_name"] ? std::string(statement["module_name"].text()) + "." : "";
    for (const Syntax& name : statement.children("name")) {
      const std::string imported = package + std::string((name["name"] ? name["name"] : name).text());
      if (imported == module) return std::string((name["alias"] ? name["alias"] : name).text());
      if (package.empty() && !name["alias"] && imported.starts_with(module + ".")) return module;
    }
  }
  return {};
}

// A function that has a name other than beside a dot may bind it, which hides the file's in all of that function.
bool may_bind(Syntax function, std::string_view name) {
  return std::ranges::any_of(all_within(function), [&](Syntax node) {
    return !is_any_of(node.type(), {"attribute", "keyword_argument", "argument_list", "string"}) &&
           std::ranges::any_of(node.children(),
                               [&](Syntax child) { return child.type() == "identifier" && child.text() == name; });
  });
}

std::string name_of_module(const SourceText& file, const Lineage& place, const std::string& module) {
  std::string name = imported_as(SourceText::function_of(place)["body"], place.back().line(), module);
  if (!name.empty()) return name;
  name = imported_as(file.root(), place.back().line(), module);
  if (name.empty()) throw Declined{"its file does not import what the wait needs"};
  for (const Syntax& node : place) {
    if (node.type() == "function_definition" && may_bind(node, name.substr(0, name.find('.'))))
      throw Declined{"its function may hide the import that the wait needs"};
  }
  return name;
}

std::string python_wait(const SourceText& file, const Lineage& place, Framework framework) {
  switch (framework) {
    case Framework::torch: {
      const std::string cuda = name_of_module(file, place, "torch") + ".cuda";
      const bool may_lack_gpu = contains_any(file.text(), {"cuda.is_available", "\"cpu\"", "'cpu'"});
      return (may_lack_gpu ? "if " + cuda + ".is_available(): " : "") + cuda + ".synchronize()";
    }
    case Framework::cupy: return name_of_module(file, place, "cupy") + ".cuda.Device().synchronize()";
    case Framework::numba: return name_of_module(file, place, "numba.cuda") + ".synchronize()";
    default: throw Declined{"the wait must be for a result, which only you can choose"};
  }
}

}  // namespace

bool is_runtime_call(Syntax node) { return is_call(node) && fits_pattern("cuda^*", callee_of(node)); }

bool is_driver_call(Syntax node) { return is_call(node) && fits_pattern("cu^*", callee_of(node)); }

std::string checker_of(const SourceText& file, const Lineage& call) {
  if (call.size() < 4 || call[call.size() - 4].type() != "expression_statement") return {};
  const Syntax outer = call[call.size() - 3];
  return is_call(outer) && arguments_of(outer).size() == 1 ? file.text_of(outer["function"]) : "";
}

// A macro may return, or use a variable, so only one from the same function is known to fit.
std::string checked_statement(const SourceText& file, Syntax function, const std::string& call) {
  const auto is_alike = call.starts_with("cuda") ? is_runtime_call : is_driver_call;
  std::map<std::string, int> uses = {{"", 0}};
  for (const Syntax& node : all_within(function)) {
    const Syntax outer = node.type() == "expression_statement" ? node.first() : Syntax();
    if (is_call(outer) && arguments_of(outer).size() == 1 && is_alike(arguments_of(outer).front())) {
      ++uses[file.text_of(outer["function"])];
    } else if (is_alike(outer)) {
      ++uses[""];
    }
  }
  const std::string check = std::ranges::max_element(uses, {}, [](const auto& each) { return each.second; })->first;
  return check.empty() ? call + ";" : check + "(" + call + ");";
}

std::string wait_statement(const SourceText& file, const Lineage& place, Framework framework) {
  if (file.is_python()) return python_wait(file, place, framework);
  const std::vector<Syntax> all = all_within(file.root());
  const bool has_runtime = std::ranges::any_of(all, is_runtime_call) || std::ranges::any_of(all, is_launch);
  if (!has_runtime && std::ranges::none_of(all, is_driver_call))
    throw Declined{"the file that needs the wait may not include CUDA's header"};
  return checked_statement(file, SourceText::function_of(place),
                           has_runtime ? "cudaDeviceSynchronize()" : "cuCtxSynchronize()");
}

}  // namespace kerntime::patch
