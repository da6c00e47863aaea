#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/limits.hpp"
#include "base/names.hpp"
#include "base/utf8.hpp"
#include "formats/json/text.hpp"

namespace kerntime::json {
namespace {

enum class Within { document, key, object, array };

bool starts_with_one_of(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text.front()) != kNowhere;
}

bool starts_with_key(std::string_view text) {
  constexpr std::size_t kLongestKey = 100;
  if (!text.starts_with('"')) return false;
  const std::size_t close = text.substr(0, kLongestKey).find_first_of("\"\n", 1);
  return close != kNowhere && text[close] == '"' && after_space(text.substr(close + 1)).starts_with(':');
}

// Whether a quote that is followed by `rest` can be the end of its string.
bool can_end_string(std::string_view rest, Within within) {
  const std::string_view next = after_space(rest);
  if (within == Within::key) return next.starts_with(':');
  if (next.empty()) return true;
  const std::string_view then = after_space(next.substr(1));
  if (next.front() == (within == Within::array ? ']' : '}')) return then.empty() || starts_with_one_of(then, ",}]");
  if (within == Within::array) return next.front() == ',' && starts_with_one_of(then, "\"[{]-0123456789");
  if (next.front() == ',') return starts_with_key(then) || then.starts_with('}') || then.empty();
  return next.size() != rest.size() && starts_with_key(next);
}

// The code unit of the \u escape at the start of `text`.
std::optional<unsigned> code_unit(std::string_view text) {
  constexpr std::size_t kLength = 6;
  if (text.size() < kLength || !text.starts_with("\\u")) return std::nullopt;
  const std::string digits(text.substr(2, 4));
  if (!std::ranges::all_of(digits, [](unsigned char c) { return std::isxdigit(c) != 0; })) return std::nullopt;
  return std::stoul(digits, nullptr, 16);
}

bool escapes_are_valid(std::string_view text) {
  const auto half = [](std::optional<unsigned> unit) { return unit.value_or(0) & 0xFC00U; };
  for (std::size_t at = text.find('\\'); at != kNowhere; at = text.find('\\', at + 2)) {
    if (starts_with_one_of(text.substr(at + 1), "\"\\/bfnrt")) continue;
    const std::optional<unsigned> unit = code_unit(text.substr(at));
    if (!unit || half(unit) == 0xDC00) return false;
    if (half(unit) == 0xD800 && half(code_unit(text.substr(at += 6))) != 0xDC00) return false;
  }
  return true;
}

// One bad escape shows that the writer escaped nothing, as in a Windows path.
void append_string(std::string& out, std::string_view text) {
  const bool escaped = escapes_are_valid(text);
  out += '"';
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = first == '\\' && escaped ? 2 : character_length(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (length == 1 && (first < ' ' || first == '"' || first == '\\')) {
      out += fmt::format("\\u{:04x}", first);
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

class Mender {
 public:
  explicit Mender(std::string_view text) : size_(text.size()), rest_(text) {}

  std::optional<Mended> mend() {
    if (!value(Within::document, 0)) return std::nullopt;
    return Mended{std::move(out_), size_ - rest_.size()};
  }

 private:
  bool value(Within within, int depth) {
    rest_ = after_space(rest_);
    if (rest_.starts_with('"')) return string(within);
    if (starts_with_one_of(rest_, "{[")) return depth < limits::kJsonDepth && container(depth);
    const std::size_t end = rest_.find_first_of(",{}[]\"\n");
    if (end == kNowhere) return false;
    std::string_view word = rest_.substr(0, end);
    word = word.substr(0, word.find_last_not_of(kSpace) + 1);
    const bool is_number = !word.empty() && word.find_first_not_of("0123456789+-.eE") == kNowhere;
    out_ += is_number ? word : "null";
    rest_.remove_prefix(end);
    return true;
  }

  bool string(Within within) {
    std::size_t close = rest_.find('"', 1);
    while (close != kNowhere && !can_end_string(rest_.substr(close + 1), within)) close = rest_.find('"', close + 1);
    if (close == kNowhere) return false;
    append_string(out_, rest_.substr(1, close - 1));
    rest_.remove_prefix(close + 1);
    return true;
  }

  bool key() {
    if (!rest_.starts_with('"') || !string(Within::key)) return false;
    rest_ = after_space(rest_).substr(1);
    out_ += ':';
    return true;
  }

  bool container(int depth) {
    const bool is_object = rest_.front() == '{';
    out_ += rest_.front();
    rest_.remove_prefix(1);
    for (bool first = true;; first = false) {
      while ((rest_ = after_space(rest_)).starts_with(',')) rest_.remove_prefix(1);
      if (starts_with_one_of(rest_, "}]")) break;
      if (!first) out_ += ',';
      if ((is_object && !key()) || !value(is_object ? Within::object : Within::array, depth + 1)) return false;
    }
    out_ += rest_.front();
    rest_.remove_prefix(1);
    return out_.back() == (is_object ? '}' : ']');
  }

  std::size_t size_;
  std::string_view rest_;
  std::string out_;
};

}  // namespace

std::optional<Mended> mend(std::string_view text) { return Mender(text).mend(); }

}  // namespace kerntime::json
