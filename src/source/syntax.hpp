// Syntax trees, from tree-sitter. Any text will do: what is not valid ends up under nodes of the type "ERROR".
#pragma once

#include <tree_sitter/api.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime::source {

enum class Grammar : std::uint8_t { cpp, python };

// Without a byte-order mark, and with each line ended by '\n', so that lines count as a compiler counts them.
std::string with_plain_lines(std::string_view text);

// A node of a tree, or none. Every question may be asked of none.
class Syntax {
 public:
  Syntax() = default;
  Syntax(TSNode node, const char* text) : node_(node), text_(text) {}

  explicit operator bool() const { return !ts_node_is_null(node_); }
  [[nodiscard]] std::string_view type() const { return *this ? ts_node_type(node_) : ""; }
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::uint32_t line() const { return *this ? ts_node_start_point(node_).row + 1 : 0; }
  [[nodiscard]] std::uint32_t last_line() const { return *this ? ts_node_end_point(node_).row + 1 : 0; }
  [[nodiscard]] bool has_error() const { return *this && ts_node_has_error(node_); }
  [[nodiscard]] Syntax operator[](std::string_view field) const;

  // The named ones but for comments, or all those in one field.
  [[nodiscard]] std::vector<Syntax> children(std::string_view field = "") const;
  [[nodiscard]] std::vector<Syntax> children_and_comments() const;
  [[nodiscard]] Syntax first() const;

  // Names, marks and whole literals. Comments are left out, and so is a Python string but for its fields.
  [[nodiscard]] std::vector<Syntax> tokens() const;

 private:
  TSNode node_{};
  const char* text_ = nullptr;
};

class Tree {
 public:
  Tree(Grammar grammar, std::string_view text);

  // None if the text was too long, or took too long to parse.
  [[nodiscard]] Syntax root() const { return tree_ ? Syntax(ts_tree_root_node(tree_.get()), text_.data()) : Syntax(); }
  [[nodiscard]] std::string_view text() const { return {text_.data(), text_.size()}; }

 private:
  std::vector<char> text_;  // unlike a short string, it stays where it is when the tree moves
  std::unique_ptr<TSTree, void (*)(TSTree*)> tree_{nullptr, ts_tree_delete};
};

// The processor time that this thread has used, in seconds. Limits count this, so a busy machine changes no result.
double processor_seconds();

}  // namespace kerntime::source
