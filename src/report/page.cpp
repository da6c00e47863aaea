#include "report/page.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include "base/utf8.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kWidth = 100;

// In characters, not bytes.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }));
}

// A number stays with the word that explains it: "line 19", "8.0 µs".
std::size_t next_break(std::string_view text, std::size_t from) {
  const std::size_t space = std::min(text.find(' ', from), text.size());
  const auto is_digit = [&](std::size_t at) { return std::isdigit(static_cast<unsigned char>(text[at])) != 0; };
  const bool joined = space > from && space + 1 < text.size() &&
                      (is_digit(space - 1) || (text.substr(from, space - from) == "line" && is_digit(space + 1)));
  return joined ? std::min(text.find(' ', space + 1), text.size()) : space;
}

std::vector<std::size_t> widths_of(const Rows& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  return widths;
}

}  // namespace

std::string clipped(std::string text, std::size_t length) {
  if (text.size() <= length) return text;
  while (length > 0 && character_length(std::string_view(text).substr(length)) == 0) --length;
  return text.replace(length, text.size(), "…");
}

Page& Page::add(std::string_view text, Style style) {
  constexpr std::array kCodes = {"", "\x1b[1m", "\x1b[1;31m", "\x1b[1;35m", "\x1b[1;36m", "\x1b[1;32m"};
  const bool styled = colour_ && style != Style::plain;
  if (styled) text_ += kCodes.at(static_cast<std::size_t>(style));
  while (!text.empty()) {
    const std::string_view character = text.substr(0, character_length(text));
    text_ += character.empty() ? "\uFFFD" : is_control(character) ? " " : character;
    text.remove_prefix(std::max<std::size_t>(character.size(), 1));
  }
  if (styled) text_ += "\x1b[0m";
  return *this;
}

void Page::paragraph(std::string_view text, std::size_t indent, std::size_t hang, Style style) {
  for (std::size_t margin = indent; !text.empty(); margin = indent + hang) {
    std::size_t length = next_break(text, 0);
    while (length < text.size()) {
      const std::size_t longer = next_break(text, length + 1);
      if (margin + width_of(text.substr(0, longer)) > kWidth) break;
      length = longer;
    }
    add(std::string(margin, ' ')).add(text.substr(0, length), style).end_line();
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

void Page::narrow_table(Rows rows, std::size_t left, std::size_t cut) {
  constexpr std::size_t kLeastRoom = 16;
  const std::vector<std::size_t> widths = widths_of(rows);
  const std::size_t others = std::accumulate(widths.begin(), widths.end(), 2 * widths.size()) - widths[cut];
  const std::size_t room = kWidth - std::min(others, kWidth - kLeastRoom);
  for (auto& row : rows) {
    if (width_of(row[cut]) > room) row[cut] = clipped(std::move(row[cut]), room - 1);
  }
  table(rows, left);
}

void Page::table(const Rows& rows, std::size_t left) {
  const std::vector<std::size_t> widths = widths_of(rows);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      add("  ").add(column < left ? row[column] + padding : padding + row[column]);
    }
    end_line();
  }
}

}  // namespace kerntime
