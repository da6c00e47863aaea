#include "source/queries.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kerntime::source {

bool is_call_of(std::string_view callee, std::string_view name) {
  if (!callee.ends_with(name)) return false;
  return name.starts_with('.') || callee.size() == name.size() || callee[callee.size() - name.size() - 1] == '.';
}

Line::Line(Grammar grammar, std::string_view text) {
  const Tree tree(grammar, text);
  std::vector<Syntax> tokens = tree.root().tokens();
  if (!tokens.empty() && tokens.front().text() == "}") tokens.erase(tokens.begin());
  if (tokens.empty()) return;
  is_condition = is_any_of(tokens.front().text(), {"if", "elif", "while", "assert"});
  is_loop = tokens.front().text() == "while";
  is_empty_loop = is_loop && is_any_of(tokens.back().text(), {";", "}", ")"});

  std::string dotted;
  for (const Syntax& token : tokens) {
    if (token.text() == "(" && !dotted.empty()) callees.push_back(dotted);
    const bool is_name = token.type().ends_with("identifier");
    if (token.text() != "." && !(is_name && dotted.ends_with('.'))) dotted.clear();
    if (is_name || token.text() == ".") dotted += token.text();
  }
}

std::vector<std::uint32_t> lines_that_call(const Tree& file, std::string_view function, std::uint32_t near,
                                           std::string_view callee) {
  Syntax body = function == "<module>" ? file.root() : Syntax();
  for (std::vector<Syntax> left = {file.root()}; !left.empty() && function != "<module>";) {
    const Syntax node = left.back();
    left.pop_back();
    if (near < node.line() || near > node.last_line()) continue;
    const Syntax definition = node["definition"] ? node["definition"] : node;
    if (definition.type() == "function_definition" && definition["name"].text() == function) body = definition["body"];
    std::ranges::copy(node.children(), std::back_inserter(left));
  }

  std::vector<std::uint32_t> lines;
  for (std::vector<Syntax> left = {body}; !left.empty();) {
    const Syntax node = left.back();
    left.pop_back();
    if (node.type() == "call" && is_call_of(node["function"].text(), callee))
      lines.push_back(node["function"].last_line());
    if (!node.type().ends_with("_definition")) std::ranges::copy(node.children(), std::back_inserter(left));
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

std::vector<std::string> files_named_in(Grammar grammar, std::string_view text) {
  std::vector<std::string> names;
  const Tree tree(grammar, text);
  for (std::vector<Syntax> left = {tree.root()}; !left.empty();) {
    const Syntax node = left.back();
    left.pop_back();
    if (const std::string_view path = node["path"].text(); path.size() > 2)
      names.emplace_back(path.substr(1, path.size() - 2));
    std::string package(node["module_name"].text());
    for (const Syntax& name : node.type().starts_with("import_") ? node.children("name") : std::vector<Syntax>()) {
      for (std::string module : {package, package + '.' + std::string((name["name"] ? name["name"] : name).text())}) {
        std::ranges::replace(module.erase(0, module.find_first_not_of('.')), '.', '/');
        if (!module.empty()) names.insert(names.end(), {module + ".py", module + "/__init__.py"});
      }
    }
    if (grammar == Grammar::python || node.type() != "function_definition")
      std::ranges::copy(node.children(), std::back_inserter(left));
  }
  return names;
}

}  // namespace kerntime::source
