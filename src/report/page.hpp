// Text laid out for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime {

using Rows = std::vector<std::vector<std::string>>;

enum class Style : std::uint8_t { plain, bold, error, warning, note, good };

// Cut to at most so many bytes, with an ellipsis after them.
std::string clipped(std::string text, std::size_t length);

class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  // Control characters and bad UTF-8 in `text` are replaced: names and source lines come from the recording, and could
  // otherwise steer the terminal.
  Page& add(std::string_view text, Style style = Style::plain);
  void end_line() { text_ += '\n'; }

  // Broken at spaces. Lines after the first are indented by `hang` more.
  void paragraph(std::string_view text, std::size_t indent, std::size_t hang = 0, Style style = Style::plain);

  // The first row is the heading. The first `left` columns are aligned left, and the others right.
  void table(const Rows& rows, std::size_t left);

  // The same, with the ends of one column's cells cut off so that it fits the page.
  void narrow_table(Rows rows, std::size_t left, std::size_t cut);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  bool colour_;
  std::string text_;
};

}  // namespace kerntime
