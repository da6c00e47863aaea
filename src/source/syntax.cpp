#include "source/syntax.hpp"

#include <ctime>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

extern "C" const TSLanguage* tree_sitter_cuda();
extern "C" const TSLanguage* tree_sitter_python();

namespace kerntime::source {
namespace {

// Five times what a megabyte of real code takes. Recovering from errors can be quadratic.
constexpr double kParseSeconds = 3;

struct Cursor : TSTreeCursor {
  explicit Cursor(TSNode node) : TSTreeCursor(ts_tree_cursor_new(node)) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { ts_tree_cursor_delete(this); }
};

struct Input {
  std::string_view text;
  double deadline = processor_seconds() + kParseSeconds;

  // In pieces, so that the deadline also ends one token that is scanned again and again.
  static const char* read(void* payload, std::uint32_t at, TSPoint /*point*/, std::uint32_t* length) {
    constexpr std::size_t kPiece = 16384;
    const Input& input = *static_cast<Input*>(payload);
    const bool ends = at >= input.text.size() || processor_seconds() > input.deadline;
    *length = ends ? 0 : static_cast<std::uint32_t>(std::min(input.text.size() - at, kPiece));
    return ends ? "" : &input.text[at];
  }
};

}  // namespace

double processor_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

std::string with_plain_lines(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

std::string_view Syntax::text() const {
  return *this ? std::string_view(text_ + ts_node_start_byte(node_), text_ + ts_node_end_byte(node_)) : "";
}

Syntax Syntax::operator[](std::string_view field) const {
  const auto length = static_cast<std::uint32_t>(field.size());
  return *this ? Syntax(ts_node_child_by_field_name(node_, field.data(), length), text_) : Syntax();
}

std::vector<Syntax> Syntax::children(std::string_view field) const {
  std::vector<Syntax> found;
  if (!*this) return found;
  Cursor at(node_);
  for (bool more = ts_tree_cursor_goto_first_child(&at); more; more = ts_tree_cursor_goto_next_sibling(&at)) {
    const Syntax child(ts_tree_cursor_current_node(&at), text_);
    const char* name = field.empty() ? "" : ts_tree_cursor_current_field_name(&at);
    if (ts_node_is_named(child.node_) && child.type() != "comment" && name != nullptr && name == field)
      found.push_back(child);
  }
  return found;
}

std::vector<Syntax> Syntax::children_and_comments() const {
  std::vector<Syntax> found;
  if (!*this) return found;
  Cursor at(node_);
  for (bool more = ts_tree_cursor_goto_first_child(&at); more; more = ts_tree_cursor_goto_next_sibling(&at))
    found.emplace_back(ts_tree_cursor_current_node(&at), text_);
  return found;
}

Syntax Syntax::first() const {
  const std::vector<Syntax> all = children();
  return all.empty() ? Syntax() : all.front();
}

std::vector<Syntax> Syntax::tokens() const {
  std::vector<Syntax> found;
  if (!*this) return found;
  for (Cursor at(node_);;) {
    const Syntax node(ts_tree_cursor_current_node(&at), text_);
    const bool is_text = is_any_of(node.type(), {"comment", "string_content"});
    if (!is_text && !node.type().ends_with("_literal") && ts_tree_cursor_goto_first_child(&at)) continue;
    if (!is_text && !node.text().empty()) found.push_back(node);
    while (!ts_tree_cursor_goto_next_sibling(&at)) {
      if (!ts_tree_cursor_goto_parent(&at)) return found;
    }
  }
}

Tree::Tree(Grammar grammar, std::string_view text) {
  if (text.size() > 2 * limits::kTextFile) return;
  // A byte of another encoding, such as Latin-1, may be a letter of a name.
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(std::max<std::size_t>(length, 1))) {
    length = text.front() == '\0' ? 0 : character_length(text);
    text_.insert(text_.end(), text.begin(), text.begin() + length);
    if (length == 0) text_.push_back(static_cast<char>('a' + static_cast<unsigned char>(text.front()) % 26));
  }
  text_.push_back('\n');

  const std::unique_ptr<TSParser, void (*)(TSParser*)> parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), grammar == Grammar::cpp ? tree_sitter_cuda() : tree_sitter_python());
  Input input{this->text()};
  const auto is_late = [](TSParseState* state) {
    return processor_seconds() > static_cast<Input*>(state->payload)->deadline;
  };
  tree_.reset(ts_parser_parse_with_options(parser.get(), nullptr, {&input, Input::read, TSInputEncodingUTF8, nullptr},
                                           {&input, is_late}));
  if (processor_seconds() > input.deadline) tree_.reset();
}

}  // namespace kerntime::source
