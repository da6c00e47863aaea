#include "source/macros.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "source/library.hpp"
#include "source/syntax.hpp"

namespace kerntime::source {
namespace {

using Words = std::vector<std::string>;

// The grammar knows `##` and `#` only in a definition, so they become names.
constexpr const char *kPaste = "__kerntime_paste", *kQuote = "__kerntime_quote";
constexpr std::size_t kMostNesting = 16, kMostTokensMade = 200'000;

Words words_of(const std::vector<Syntax>& tokens) {
  Words words;
  for (const Syntax& token : tokens) words.emplace_back(token.text());
  return words;
}

// Blanks the definitions in `text`, and returns what follows each `#define`. The grammar takes that for one token.
Words take_definitions(std::string& text) {
  Words definitions;
  std::istringstream lines(text);
  text.clear();
  bool goes_on = false;
  for (std::string line; std::getline(lines, line); text += '\n') {
    const std::size_t word = line.find_first_not_of("# \t");
    if (!goes_on && (word == std::string::npos || line.find('#') > word || line.compare(word, 6, "define") != 0)) {
      text += line;
      continue;
    }
    if (!goes_on) definitions.emplace_back(), line.erase(0, line.find_first_not_of(" \t", word + 6));
    line.erase(line.find_last_not_of(" \t") + 1);
    if ((goes_on = line.ends_with('\\'))) line.back() = ' ';
    definitions.back() += line;
  }
  return definitions;
}

// Splits the arguments that open at tokens[1]. Returns how many tokens the use has, or 0 if it has no arguments.
std::size_t split_arguments(std::span<const std::string> tokens, std::size_t most, std::vector<Words>& arguments) {
  int depth = 0;
  for (std::size_t at = 1; at < tokens.size() && tokens[1] == "("; ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth == 0) return at + 1;
    if (at == 1 || (depth == 1 && tokens[at] == "," && arguments.size() < most)) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(tokens[at]);
    }
  }
  return 0;
}

}  // namespace

// Any of a macro's definitions may be the one that ran. Statements and calls are all kept, and else the longest.
void Macros::Macro::add(const Macro& other) {
  constexpr std::size_t kLongest = 1000;
  const auto is_statement = [](const Macro& each) { return std::ranges::count(each.body, ";") != 0; };
  const bool go_together = parameters == other.parameters && !body.empty() && !other.body.empty() &&
                           body != other.body && body.size() < kLongest;
  if (go_together && (is_statement(*this) || is_statement(other))) {
    body.emplace_back(";");
    body.insert(body.end(), other.body.begin(), other.body.end());
  } else if (go_together && body.back() == ")" && other.body.back() == ")" && !body[0].starts_with("__")) {
    body.insert(body.begin(), "(");
    body.emplace_back(",");
    body.insert(body.end(), other.body.begin(), other.body.end());
    body.emplace_back(")");
  } else if (other.body.size() > body.size()) {
    *this = other;
  }
}

void Macros::define(const std::string& text) {
  std::string rest = text;
  for (std::string& definition : take_definitions(rest)) {
    const bool has_parameters = definition.find('(') < definition.find_first_of(" \t");
    std::string named;
    for (std::size_t at = 0; at < definition.size(); ++at) {
      const bool pastes = definition.compare(at, 2, "##") == 0;
      named += definition[at] == '#' ? ' ' + std::string(pastes ? kPaste : kQuote) + ' ' : definition.substr(at, 1);
      at += pastes ? 1 : 0;
    }
    const Tokens tokens = words_of(Tree(Grammar::cpp, named).root().tokens());
    std::vector<Tokens> lists;
    const std::size_t head = has_parameters ? split_arguments(tokens, tokens.size(), lists) : 1;
    if (head == 0 || head > tokens.size()) continue;
    Macro macro{.body = {tokens.begin() + static_cast<std::ptrdiff_t>(head), tokens.end()}};
    if (has_parameters) macro.parameters.emplace();
    for (const Tokens& list : lists)
      macro.parameters->push_back(list.empty() || list[0] == "..." ? "__VA_ARGS__" : list[0]);

    // An assertion says more as a call than as the `if` that it is made of. A bare number says less than its name.
    const Tokens negated = {"if", "(", "!"};
    const bool asserts =
        std::ranges::none_of(macro.body, reads_a_clock) &&
        std::search(macro.body.begin(), macro.body.end(), negated.begin(), negated.end()) != macro.body.end();
    if (asserts || (macro.body.size() == 1 && std::isdigit(static_cast<unsigned char>(macro.body[0][0])) != 0))
      continue;
    if (const auto [known, added] = macros_.try_emplace(tokens[0], macro); !added) known->second.add(macro);
  }
}

// Appends what the first tokens stand for, and returns how many those are. `active` macros are not expanded again.
std::size_t Macros::expand_at(std::span<const std::string> tokens, Tokens& out, Tokens& active,
                              std::size_t& budget) const {
  const auto found = macros_.find(tokens[0]);
  std::vector<Tokens> arguments;
  const bool expands = found != macros_.end() && budget != 0 && active.size() < kMostNesting &&
                       std::ranges::count(active, tokens[0]) == 0;
  const Tokens parameters = expands ? found->second.parameters.value_or(Tokens()) : Tokens();
  const std::size_t used = !expands             ? 0
                           : parameters.empty() ? 1
                                                : split_arguments(tokens, parameters.size(), arguments);
  if (expands) budget -= std::min(budget, used != 0 || arguments.empty() ? used : tokens.size());
  if (used == 0) return out.push_back(tokens[0]), 1;

  Tokens body;
  const Tokens& written = found->second.body;
  for (std::size_t at = 0; at < written.size() && budget != 0; ++at) {
    const auto which = static_cast<std::size_t>(std::ranges::find(parameters, written[at]) - parameters.begin());
    Tokens put = which < arguments.size() ? arguments[which] : Tokens(which < parameters.size() ? 0 : 1, written[at]);
    const std::string_view before = at > 0 ? std::string_view(written[at - 1]) : "";
    if (written[at] == kPaste || written[at] == kQuote) continue;
    if (before == kQuote) put = {put.size() == 1 && !contains(put[0], "\"") ? '"' + put[0] + '"' : "\"\""};
    if (before == kPaste && !put.empty() && !body.empty()) put[0].insert(0, body.back()), body.pop_back();
    for (const std::string& token : put) budget -= std::min(budget, 1 + token.size() / 8), body.push_back(token);
  }
  active.push_back(tokens[0]);
  for (std::size_t at = 0; at < body.size();) at += expand_at(std::span(body).subspan(at), out, active, budget);
  active.pop_back();
  return used;
}

std::string Macros::expand(const std::string& text) const {
  std::string plain = text;
  take_definitions(plain);
  if (macros_.empty()) return plain;
  const Tree tree(Grammar::cpp, plain);
  const std::vector<Syntax> tokens = tree.root().tokens();
  const Tokens words = words_of(tokens);
  std::string result;
  const char* copied = tree.text().data();
  std::size_t budget = kMostTokensMade;
  std::uint32_t directive = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at].starts_with('#')) directive = tokens[at].line();
    if (!macros_.contains(words[at]) || tokens[at].line() == directive) continue;
    Tokens made;
    Tokens active;
    const std::size_t last = at + expand_at(std::span(words).subspan(at), made, active, budget) - 1;
    result.append(copied, tokens[at].text().data());
    for (std::string& token : made) std::ranges::replace(token, '\n', ' '), result += ' ' + token;
    result.append(tokens[last].last_line() - tokens[at].line(), '\n') += ' ';
    copied = tokens[last].text().data() + words[last].size();
    at = last;
  }
  return result.append(copied, tree.text().data() + tree.text().size());
}

}  // namespace kerntime::source
