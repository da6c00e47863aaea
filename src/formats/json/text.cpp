#include "formats/json/text.hpp"

#include <cctype>

#include "base/limits.hpp"
#include "base/names.hpp"

namespace kerntime::json {
namespace {

using Kind = Extent::Kind;

// It searches, and does not step, since a string may be hundreds of megabytes long and is scanned several times.
std::size_t find_unescaped(std::string_view text, char wanted) {
  for (std::size_t at = text.find(wanted); at != kNowhere; at = text.find(wanted, at + 1)) {
    const std::size_t backslashes = at - (text.substr(0, at).find_last_not_of('\\') + 1);
    if (backslashes % 2 == 0) return at;
  }
  return kNowhere;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  Extent scan() {
    const Kind kind = value(0);
    return {kind, at_};
  }

 private:
  // Returns false at the end of the text.
  bool skip_space() {
    while (at_ < text_.size() && text_[at_] <= ' ' && kSpace.find(text_[at_]) != kNowhere) ++at_;
    return at_ < text_.size();
  }

  Kind value(int depth) {
    if (!skip_space()) return Kind::partial;
    if (text_[at_] == '"') return string();
    if (text_[at_] == '{' || text_[at_] == '[') return depth < limits::kJsonDepth ? container(depth) : Kind::broken;
    const std::size_t start = at_;
    at_ = text_.find_first_of(",:{}[]\" \n\r\t", at_);
    if (at_ == kNowhere) return Kind::partial;
    return at_ != start ? Kind::whole : Kind::broken;
  }

  Kind string() {
    const std::string_view inside = text_.substr(++at_);
    const std::size_t quote = find_unescaped(inside, '"');
    if (const std::size_t newline = find_unescaped(inside.substr(0, quote), '\n'); newline != kNowhere) {
      return at_ += newline, Kind::broken;
    }
    at_ += quote == kNowhere ? inside.size() : quote + 1;
    return quote == kNowhere ? Kind::partial : Kind::whole;
  }

  Kind key() {
    if (!skip_space()) return Kind::partial;
    if (text_[at_] != '"') return Kind::broken;
    if (string() == Kind::broken) return Kind::broken;
    if (!skip_space()) return Kind::partial;
    return text_[at_++] == ':' ? Kind::whole : Kind::broken;
  }

  Kind container(int depth) {
    const char close = text_[at_++] == '{' ? '}' : ']';
    if (!skip_space()) return Kind::partial;
    if (text_[at_] == close) return ++at_, Kind::whole;
    for (;;) {
      if (const Kind kind = close == '}' ? key() : Kind::whole; kind != Kind::whole) return kind;
      if (const Kind kind = value(depth + 1); kind != Kind::whole) return kind;
      if (!skip_space()) return Kind::partial;
      if (text_[at_++] != ',') return text_[at_ - 1] == close ? Kind::whole : Kind::broken;
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

bool is_seam(std::string_view text, std::size_t brace) {
  const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
  std::size_t at = brace;
  for (const char wanted : {',', '}'}) {
    while (at > 0 && is_space(text[at - 1])) --at;
    if (at == 0 || text[--at] != wanted) return false;
  }
  for (at = brace + 1; at < text.size() && is_space(text[at]);) ++at;
  return at + 1 < text.size() && text[at] == '"' && std::isalpha(static_cast<unsigned char>(text[at + 1])) != 0;
}

}  // namespace

Extent extent_of(std::string_view text) { return Scanner(text).scan(); }

std::size_t next_seam(std::string_view text, std::size_t from) {
  std::size_t brace = text.find('{', from);
  while (brace != kNowhere && !is_seam(text, brace)) brace = text.find('{', brace + 1);
  return brace;
}

std::size_t last_seam(std::string_view text) {
  std::size_t brace = text.rfind('{');
  while (brace != kNowhere && !is_seam(text, brace)) brace = text.substr(0, brace).rfind('{');
  return brace;
}

}  // namespace kerntime::json
