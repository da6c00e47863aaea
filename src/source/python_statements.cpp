#include "source/python_statements.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "base/names.hpp"

namespace kerntime::source {
namespace {

bool is_name(std::string_view token) {
  return !token.empty() && (std::isalpha(static_cast<unsigned char>(token.front())) != 0 || token.front() == '_');
}

// The expressions in an f-string, without their formats.
std::string fields_of(std::string_view text) {
  std::string code;
  for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{', open + 1)) {
    const std::size_t end = text.find_first_of(":!=}", open);
    code.append(" , ").append(text.substr(open + 1, end - open - 1));
  }
  return code;
}

// The line as the tokenizer of C++ can read it.
Tokens tokens_of(std::string_view line) {
  std::string code;
  for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
    if (line[at] != '"' && line[at] != '\'') {
      code += line[at];
      if (line[at] == '/') code += ' ';
      continue;
    }
    std::size_t end = at + 1;
    while (end < line.size() && line[end] != line[at]) end += line[end] == '\\' ? 2 : 1;
    const std::string_view literal = line.substr(at, end - at + 1);
    code += code.ends_with('f') || code.ends_with('F') ? fields_of(literal) + " ," : std::string(literal);
    at = end;
  }
  return tokenize(code);
}

struct Statement {
  Tokens tokens;
  std::size_t indent = 0;

  [[nodiscard]] bool opens_with(std::initializer_list<std::string_view> words) const {
    return !tokens.empty() && is_any_of(tokens.front(), words);
  }

  [[nodiscard]] bool is_condition() const {
    return opens_with({"if", "elif", "while", "assert"}) || std::ranges::any_of(tokens, [](const std::string& token) {
             return is_any_of(token, {"<", ">", "<=", ">="});
           });
  }

  // Of `a = b = ...` or `a: float = ...`.
  [[nodiscard]] Tokens targets() const {
    if (tokens.size() > 3 && tokens[1] == ":" && tokens[3] == "=") return {tokens[0]};
    Tokens found;
    for (std::size_t at = 0; at + 1 < tokens.size() && is_name(tokens[at]) && tokens[at + 1] == "="; at += 2) {
      found.push_back(tokens[at]);
    }
    return found;
  }

  // The variables that are taken from a token for which `is_minuend` holds.
  template <class IsMinuend>
  void add_subtracted(IsMinuend is_minuend, Tokens& found) const {
    if (is_condition()) return;
    for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
      if (tokens[at] == "-" && is_minuend(tokens[at - 1]) && is_name(tokens[at + 1])) found.push_back(tokens[at + 1]);
    }
  }

  [[nodiscard]] bool names_a_clock() const {
    return std::ranges::adjacent_find(tokens, [](const std::string& name, const std::string& next) {
             return next == "(" && contains_any(name, {"time", "counter", "monotonic", "now", "clock"});
           }) != tokens.end();
  }
};

// The statements of the logical line that begins at `line`, which is moved past it.
std::vector<Statement> read_statements(const LineReader& lines, std::uint32_t& line, std::uint32_t end) {
  std::vector<Statement> statements = {{.indent = lines(line).find_first_not_of(" \t")}};
  int depth = 0;
  for (bool goes_on = true; goes_on && line < end; ++line) {
    Tokens tokens = tokens_of(lines(line));
    const bool continued = !tokens.empty() && tokens.back() == "\\";
    for (std::string& token : tokens) {
      depth += is_any_of(token, {"(", "[", "{"}) ? 1 : is_any_of(token, {")", "]", "}"}) ? -1 : 0;
      if (token == ";") {
        statements.push_back({.indent = statements.back().indent});
      } else if (token != "\\") {
        statements.back().tokens.push_back(std::move(token));
      }
    }
    goes_on = depth > 0 || continued;
  }
  return statements;
}

std::uint32_t start_of_statement(const LineReader& lines, std::uint32_t line) {
  std::uint32_t first = line;
  while (first > 1 && line - first < kLinesBack) {
    const Tokens above = tokens_of(lines(first - 1));
    if (above.empty() || !is_any_of(above.back(), {"(", "[", "{", ",", "\\"})) break;
    --first;
  }
  return first;
}

// Follows `variable` for as long as it holds the read.
void follow(const std::string& variable, const Statement& read, std::span<const Statement> later, ClockUse& use) {
  for (const Statement& statement : later) {
    if (statement.opens_with({"def", "class", "async"}) && statement.indent < read.indent && !contains(variable, "."))
      return;
    statement.add_subtracted([&](const std::string& token) { return token == variable; }, use.subtracted);
    const Tokens targets = statement.targets();
    if (std::ranges::count(targets, variable) != 0) return;
    // `last = now` takes a lap, unless it depends on something.
    if (statement.tokens.size() == 3 && statement.tokens.back() == variable && statement.indent == read.indent) {
      use.variables.insert(use.variables.end(), targets.begin(), targets.end());
    }
  }
}

std::string object_of(const Statement& statement) {
  if (statement.opens_with({"with"})) return "with";
  const auto method = std::ranges::adjacent_find(
      statement.tokens,
      [](const std::string& name, const std::string& next) { return next == "(" && contains(name, "."); });
  return method != statement.tokens.end() ? method->substr(0, method->rfind('.')) : "";
}

}  // namespace

ClockUse python_clock_use(const LineReader& lines, std::uint32_t line, std::size_t which) {
  const std::uint32_t end = line + kLinesAhead;
  const std::uint32_t first = start_of_statement(lines, line);
  std::uint32_t next = first;
  std::vector<Statement> statements = read_statements(lines, next, end);
  if (next <= line) statements = read_statements(lines, next = line, end);
  std::size_t at = 0;
  while (at + 1 < statements.size() && (!statements[at].names_a_clock() || which-- > 0)) ++at;
  while (next < end) std::ranges::move(read_statements(lines, next, end), std::back_inserter(statements));

  const Statement& read = statements[at];
  ClockUse use{.object = object_of(read)};
  read.add_subtracted([](const std::string& token) { return !is_name(token); }, use.subtracted);
  if (std::ranges::count(read.tokens, "-") != 0 || read.is_condition()) return use;
  use.returned = read.opens_with({"return"}) || std::ranges::count(read.tokens, "lambda") != 0;
  if (use.returned) return use;
  use.variables = read.targets();
  for (const std::string& variable : read.targets()) follow(variable, read, std::span(statements).subspan(at + 1), use);
  for (std::uint32_t above = first - std::min(first - 1, kLinesBack); above < first; ++above) {
    use.is_global |= Statement{tokens_of(lines(above))}.opens_with({"global", "nonlocal"});
  }
  return use;
}

}  // namespace kerntime::source
