#include "source/source_text.hpp"

#include <algorithm>
#include <cctype>

#include "base/names.hpp"

namespace kerntime::source {
namespace {

bool is_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_word(std::string_view token) { return !token.empty() && is_letter(token.front()); }

std::size_t length_of_name(std::string_view code) {
  std::size_t at = 0;
  while (at < code.size()) {
    const std::string_view rest = code.substr(at);
    if (is_letter(rest.front()) || rest.front() == '.' ||
        (rest.front() == '\'' && std::isdigit(static_cast<unsigned char>(code.front())) != 0)) {
      ++at;
    } else if (rest.starts_with("->") || rest.starts_with("::")) {
      at += 2;
    } else if (rest.front() == '[' && contains(rest, "]")) {
      at += rest.find(']') + 1;
    } else {
      break;
    }
  }
  return at;
}

std::size_t length_of_literal(std::string_view code) {
  std::size_t at = 1;
  while (at < code.size() && code[at] != code.front() && code[at] != '\n') at += code[at] == '\\' ? 2 : 1;
  return at + 1;
}

// The variable itself, or a member of it.
bool is_part_of(std::string_view token, std::string_view variable) {
  return !variable.empty() && token.starts_with(variable) &&
         (token.size() == variable.size() || token[variable.size()] == '.' || token[variable.size()] == '-');
}

// Brackets and casts say nothing about which values meet.
bool is_filler(std::string_view token) {
  return is_any_of(token, {"(", ")", "double", "float", "long", "int", "unsigned", ".count"}) ||
         token.starts_with(".tv_");
}

// What is subtracted from the value at `at`, or an empty name.
std::string_view subtrahend(const Tokens& code, std::size_t at) {
  const auto after = [&](std::size_t from) {
    return static_cast<std::size_t>(
        std::find_if_not(code.begin() + static_cast<std::ptrdiff_t>(from) + 1, code.end(), is_filler) - code.begin());
  };
  const std::size_t sign = after(at);
  if (sign == code.size() || code[sign] != "-" || after(sign) == code.size()) return {};
  return code[after(sign)];
}

}  // namespace

Tokens tokenize(std::string_view code) {
  Tokens tokens;
  while (!code.empty()) {
    std::size_t length = 1;
    if (code.starts_with("//")) {
      length = code.find('\n');
    } else if (code.starts_with("/*")) {
      length = contains(code, "*/") ? code.find("*/") + 2 : code.size();
    } else if (code.front() == '"' || code.front() == '\'') {
      length = length_of_literal(code);
      tokens.emplace_back("\"");
    } else if (is_letter(code.front()) || code.front() == '.') {
      length = length_of_name(code);
      const std::string_view name = code.substr(0, length);
      tokens.emplace_back(name.starts_with("this->") ? name.substr(std::string_view("this->").size()) : name);
    } else if (std::isspace(static_cast<unsigned char>(code.front())) == 0) {
      if (code.size() > 1 && code[1] == '=' && contains("=!<>+-*/", code.substr(0, 1))) length = 2;
      tokens.emplace_back(code.substr(0, length));
    }
    code.remove_prefix(std::min(length, code.size()));
  }
  return tokens;
}

std::string target_of(const Tokens& statement) {
  for (std::size_t at = 1; at < statement.size(); ++at) {
    if (statement[at] != "&" || !is_any_of(statement[at - 1], {"(", ","})) continue;
    const auto name = std::find_if(statement.begin() + static_cast<std::ptrdiff_t>(at), statement.end(), is_name);
    if (name != statement.end()) return *name;
  }
  const auto equals = std::ranges::find(statement, "=");
  if (equals != statement.begin() && equals != statement.end()) return is_word(*(equals - 1)) ? *(equals - 1) : "";
  const bool one_argument =
      statement.size() == 5 && statement[1] == "(" && is_word(statement[2]) && statement[3] == ")";
  const auto is_lower = [](char c) { return std::islower(static_cast<unsigned char>(c)) != 0; };
  return one_argument && std::ranges::none_of(statement[0], is_lower) ? statement[2] : "";
}

bool uses(const Tokens& statement, std::string_view variable) {
  const auto mentions =
      std::ranges::count_if(statement, [&](const std::string& token) { return is_part_of(token, variable); });
  return mentions > (target_of(statement) == variable ? 1 : 0);
}

bool subtracts(const Tokens& code, std::string_view later, std::string_view earlier) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (is_part_of(code[at], later) && is_part_of(subtrahend(code, at), earlier)) return true;
  }
  return false;
}

bool passes_both(const Tokens& code, std::string_view one, std::string_view other) {
  Tokens bare = code;
  std::erase(bare, "&");
  for (std::size_t at = 1; at + 3 < bare.size(); ++at) {
    const bool both = (bare[at] == one && bare[at + 2] == other) || (bare[at] == other && bare[at + 2] == one);
    if (both && bare[at + 1] == "," && is_any_of(bare[at - 1], {"(", ","}) && is_any_of(bare[at + 3], {")", ","})) {
      return true;
    }
  }
  return false;
}

bool takes_a_lap(const Tokens& code, std::string_view later) {
  for (std::size_t at = 2; at + 1 < code.size(); ++at) {
    if (code[at] == later && code[at - 1] == "=" && code[at + 1] == ";" &&
        (subtracts(code, later, code[at - 2]) || passes_both(code, later, code[at - 2]))) {
      return true;
    }
  }
  return false;
}

std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    const auto is = [](int (*test)(int), char letter) { return test(static_cast<unsigned char>(letter)) != 0; };
    if (is(std::isalpha, c)) {
      if (!is(std::isalpha, previous) || (is(std::isupper, c) && is(std::islower, previous))) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    previous = c;
  }
  return words;
}

}  // namespace kerntime::source
