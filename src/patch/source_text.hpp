// One source file, and edits of its statements that keep its layout.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "source/syntax.hpp"

namespace kerntime::patch {

using source::Syntax;

// In bytes of the file as it is.
struct TextEdit {
  std::size_t from = 0, to = 0;
  std::string text;
  auto operator<=>(const TextEdit&) const = default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to
};
using TextEdits = std::vector<TextEdit>;

// Thrown where a fix is no safe local edit. It is a clause about the finding.
struct Declined {
  const char* why;
  bool shows_no_call = false;  // as the end of a scope does not
};

// A node, with all that hold it. The root is first.
using Lineage = std::vector<Syntax>;
inline Lineage parent_of(Lineage node) { return node.pop_back(), node; }

// Outer nodes come first.
std::vector<Syntax> all_within(Syntax node);

bool is_call(Syntax node);
bool is_launch(Syntax node);
bool is_loop(Syntax node);
bool changes_a_value(Syntax node);
bool defines_function(Syntax node, std::string_view name);
std::string_view last_name(std::string_view qualified);  // "now" for "Clock::now" and "time.time" has "time"
inline std::string_view callee_of(Syntax call) { return last_name(call["function"].text()); }
inline std::vector<Syntax> arguments_of(Syntax call) { return call["arguments"].children(); }

class SourceText {
 public:
  SourceText(source::Grammar grammar, std::string text)
      : grammar_(grammar), text_(std::move(text)), tree_(grammar, text_) {}

  [[nodiscard]] bool is_python() const { return grammar_ == source::Grammar::python; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Syntax root() const { return tree_.root(); }
  [[nodiscard]] std::size_t start_of(Syntax node) const {
    return static_cast<std::size_t>(node.text().data() - tree_.text().data());
  }
  [[nodiscard]] std::size_t end_of(Syntax node) const {
    return std::min(start_of(node) + node.text().size(), text_.size());
  }
  // The file's own bytes, which the tree has changed if they are not UTF-8.
  [[nodiscard]] std::string text_of(Syntax node) const { return text_.substr(start_of(node), node.text().size()); }

  // The nodes that reach into a line.
  [[nodiscard]] std::vector<Lineage> find(std::uint32_t line, const std::function<bool(Syntax)>& wanted) const;

  // The function that holds a node, or else the root.
  [[nodiscard]] static Syntax function_of(const Lineage& node);
  // The statement that holds an expression, and runs it once. It declines any other.
  [[nodiscard]] static Lineage statement_of(Lineage expression);
  [[nodiscard]] static bool is_block(Syntax node);
  [[nodiscard]] bool starts_line(Syntax node) const;

  [[nodiscard]] TextEdit replace(Syntax node, std::string code) const {
    return {start_of(node), end_of(node), std::move(code)};
  }
  [[nodiscard]] TextEdits insert_before(const Lineage& statement, const std::vector<std::string>& statements) const;
  [[nodiscard]] TextEdit insert_after(const Lineage& statement, const std::string& code) const;
  [[nodiscard]] TextEdit remove(const Lineage& statement) const;

 private:
  [[nodiscard]] std::size_t line_start(std::size_t at) const;
  [[nodiscard]] std::string line_end() const;
  [[nodiscard]] std::string indent_of(Syntax node) const;
  [[nodiscard]] std::size_t past_line_of(Syntax node) const;  // 0 if more code follows on it
  static void check_is_free(const Lineage& statement);

  source::Grammar grammar_;
  std::string text_;
  source::Tree tree_;
};

}  // namespace kerntime::patch
