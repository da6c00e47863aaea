#include "patch/source_text.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kerntime::patch {
namespace {

constexpr std::string_view kBlank = " \t";

}  // namespace

std::vector<Syntax> all_within(Syntax node) {
  std::vector<Syntax> all = {node};
  for (std::size_t at = 0; at < all.size(); ++at) std::ranges::copy(all[at].children(), std::back_inserter(all));
  return all;
}

bool is_call(Syntax node) { return is_any_of(node.type(), {"call_expression", "call"}); }

bool is_launch(Syntax node) {
  return is_call(node) && std::ranges::count(node.children(), "kernel_call_syntax", &Syntax::type) != 0;
}

bool is_loop(Syntax node) {
  return is_any_of(node.type(), {"for_statement", "while_statement", "do_statement", "for_range_loop"});
}

bool changes_a_value(Syntax node) {
  return contains_any(node.type(), {"assignment", "update_expression", "named_expression"});
}

bool defines_function(Syntax node, std::string_view name) {
  return node.type() == "function_definition" && node["declarator"]["declarator"].text() == name;
}

std::string_view last_name(std::string_view qualified) {
  if (qualified.ends_with("()")) qualified.remove_suffix(2);
  if (qualified.ends_with('>')) qualified = qualified.substr(0, qualified.find('<'));
  return qualified.substr(qualified.find_last_of(".:> ") + 1);
}

std::vector<Lineage> SourceText::find(std::uint32_t line, const std::function<bool(Syntax)>& wanted) const {
  constexpr std::size_t kDeepest = 200;
  std::vector<Lineage> found;
  for (std::vector<Lineage> left = {{root()}}; !left.empty();) {
    const Lineage node = std::move(left.back());
    left.pop_back();
    if (wanted(node.back())) found.push_back(node);
    for (const Syntax& child : node.back().children()) {
      if (child.line() > line || child.last_line() < line || node.size() >= kDeepest) continue;
      left.emplace_back(node).push_back(child);
    }
  }
  return found;
}

Syntax SourceText::function_of(const Lineage& node) {
  const auto found = std::find_if(node.rbegin(), node.rend(), [](Syntax each) {
    return is_any_of(each.type(), {"function_definition", "lambda_expression"});
  });
  return found != node.rend() ? *found : node.front();
}

bool SourceText::is_block(Syntax node) {
  return is_any_of(node.type(), {"compound_statement", "block", "module", "preproc_if", "preproc_ifdef", "preproc_else",
                                 "preproc_elif"});
}

Lineage SourceText::statement_of(Lineage expression) {
  for (; !expression.empty(); expression.pop_back()) {
    const std::string_view type = expression.back().type();
    if (is_any_of(type, {"expression_statement", "declaration", "return_statement", "assert_statement"})) {
      const Syntax holder = expression[expression.size() - 2];
      if (type != "declaration" || is_block(holder)) return expression;
    }
    if (contains_any(type, {"_statement", "comprehension", "generator", "lambda", "_definition"})) break;
  }
  throw Declined{"its call is in a condition, a loop's head or another place that takes no statement"};
}

// What is wrong elsewhere in the function may have moved the statement in the tree.
void SourceText::check_is_free(const Lineage& statement) {
  const bool is_misread = std::ranges::count(statement, "ERROR", &Syntax::type) != 0 || statement.back().has_error() ||
                          statement[statement.size() - 2].has_error();
  if (is_misread) throw Declined{"the code round it could not be parsed"};
  Syntax before;
  for (const Syntax& each : statement[statement.size() - 2].children()) {
    if (each.text().data() < statement.back().text().data()) before = each;
  }
  if (before.type() == "preproc_call") throw Declined{"a #pragma applies to its statement"};
}

std::size_t SourceText::line_start(std::size_t at) const { return at == 0 ? 0 : text_.rfind('\n', at - 1) + 1; }

std::string SourceText::line_end() const {
  const std::size_t first = text_.find('\n');
  return first != std::string::npos && first != 0 && text_[first - 1] == '\r' ? "\r\n" : "\n";
}

std::string SourceText::indent_of(Syntax node) const {
  const std::size_t start = line_start(start_of(node));
  return text_.substr(start, text_.find_first_not_of(kBlank, start) - start);
}

bool SourceText::starts_line(Syntax node) const {
  return line_start(start_of(node)) + indent_of(node).size() == start_of(node);
}

std::size_t SourceText::past_line_of(Syntax node) const {
  const std::size_t end = std::min(text_.find('\n', end_of(node)), text_.size() - 1) + 1;
  std::string_view rest = std::string_view(text_).substr(end_of(node), end - end_of(node));
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n;"), rest.size()));
  const bool is_one_comment = rest.starts_with("/*") && contains(rest, "*/") &&
                              rest.find_first_not_of(" \t\r\n", rest.find("*/") + 2) == std::string_view::npos;
  return rest.empty() || rest.starts_with(is_python() ? "#" : "//") || is_one_comment ? end : 0;
}

TextEdits SourceText::insert_before(const Lineage& statement, const std::vector<std::string>& statements) const {
  check_is_free(statement);
  const Syntax node = statement.back();
  const Syntax holder = statement[statement.size() - 2];
  const bool needs_braces = !is_block(holder) && holder.type() != "case_statement";
  const std::string between = starts_line(node) && !needs_braces ? line_end() + indent_of(node)
                              : is_python()                      ? "; "
                                                                 : " ";
  if (between == "; " && statements.front().starts_with("if ")) throw Declined{"its line has several statements"};
  std::string code = needs_braces ? "{ " : "";
  for (const std::string& each : statements) code += each + between;
  TextEdits edits = {{start_of(node), start_of(node), code}};
  if (needs_braces) edits.push_back({end_of(node), end_of(node), " }"});
  return edits;
}

TextEdit SourceText::insert_after(const Lineage& statement, const std::string& code) const {
  const Syntax node = statement.back();
  const std::size_t at = past_line_of(node);
  if (!is_block(statement[statement.size() - 2]) || !starts_line(node) || at == 0)
    throw Declined{"its loop has no line of its own to follow it"};
  return {at, at, (text_[at - 1] == '\n' ? "" : line_end()) + indent_of(node) + code + line_end()};
}

TextEdit SourceText::remove(const Lineage& statement) const {
  check_is_free(statement);
  const Syntax node = statement.back();
  const Syntax holder = statement[statement.size() - 2];
  if (is_python() && holder.children().size() == 1) return replace(node, "pass");
  if (!is_block(holder)) return replace(node, "{}");
  const std::size_t line_end = past_line_of(node);
  if (starts_line(node) && line_end != 0) return {line_start(start_of(node)), line_end, ""};
  if (line_end == 0) return {start_of(node), text_.find_first_not_of(" \t;", end_of(node)), ""};
  return {text_.find_last_not_of(is_python() ? " \t;" : kBlank, start_of(node) - 1) + 1, end_of(node), ""};
}

}  // namespace kerntime::patch
