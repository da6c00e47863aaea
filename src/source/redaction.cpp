#include "source/redaction.hpp"

#include <algorithm>

#include "base/suppression_comment.hpp"
#include "base/text.hpp"

namespace kerntime::source {

std::string without_strings(Grammar grammar, std::string_view text) {
  constexpr char kInString = '\0', kDropped = '\r';  // which no line has by then
  std::string marked = with_plain_lines(text) + '\n';
  const Tree tree(grammar, marked);
  if (!tree.root()) return {};
  const auto mark = [&](Syntax node, char with) {
    const auto from = static_cast<std::size_t>(node.text().data() - tree.text().data());
    std::size_t start = from, end = std::min(from + node.text().size(), marked.size());
    if (node.type() == "ERROR")
      start = marked.rfind('\n', from) + 1, end = std::min(marked.find('\n', end), marked.size());
    for (; start < end; ++start) {
      if (marked[start] != '\n' && marked[start] != kDropped) marked[start] = with;
    }
  };
  for (std::vector<Syntax> left = {tree.root()}; !left.empty();) {
    const Syntax node = left.back();
    left.pop_back();
    if (is_any_of(node.type(), {"string", "string_literal", "raw_string_literal", "char_literal"})) {
      mark(node, kInString);
    } else if (is_any_of(node.type(), {"ERROR", "preproc_arg", "comment"})) {
      if (node.type() != "comment" || suppressed_rules(node.text()).empty()) mark(node, kDropped);
    } else {
      std::ranges::copy(node.children_and_comments(), std::back_inserter(left));
    }
  }
  std::string kept;
  char before = '\n';
  for (const char each : marked) {
    if (each == kInString && before != kInString) kept += R"("...")";
    if (each != kInString && each != kDropped) kept += each;
    before = each;
  }
  return kept;
}

}  // namespace kerntime::source
