#include "analysis/suppressions.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <charconv>
#include <sstream>

#include "analysis/rules/rule.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "base/suppression_comment.hpp"

namespace kerntime {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\f";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

// Editors add a byte order mark, and pasting from a page adds spaces that do not break.
std::string as_typed(std::string_view text, std::string_view name) {
  if (contains(text, {"\0", 1})) throw Error(fmt::format("{} is not UTF-8 text: save it as UTF-8", name));
  using Swap = std::pair<std::string_view, std::string_view>;
  std::string plain(text);
  for (const auto& [from, to] :
       {Swap("\xEF\xBB\xBF", ""), Swap("\xC2\xA0", " "), Swap("\r\n", "\n"), Swap("\r", "\n")}) {
    for (std::size_t at = 0; (at = plain.find(from, at)) != std::string::npos;) plain.replace(at, from.size(), to);
  }
  return plain;
}

Suppression parse_line(std::string_view line, std::string source) {
  const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
  Suppression suppression{std::string(line.substr(0, gap)), std::string(trimmed(line.substr(gap))), 0,
                          std::move(source)};
  if (suppression.rule != "*" && std::ranges::count(all_rules(), suppression.rule, &Rule::name) == 0) {
    throw Error(
        fmt::format("{}: there is no rule called \"{}\". Write a rule, then a place: redundant-sync solver.cu:41",
                    suppression.source, suppression.rule));
  }
  std::string& place = suppression.place;
  if (place.empty())
    throw Error(fmt::format("{}: give a place after the rule: FILE, FILE:LINE, FUNCTION or *", suppression.source));
  const std::size_t colon = place.rfind(':');
  if (colon == std::string::npos || (colon > 0 && place[colon - 1] == ':')) return suppression;
  const auto [end, error] = std::from_chars(&place[colon] + 1, place.data() + place.size(), suppression.line);
  if (error != std::errc() || end != place.data() + place.size() || suppression.line == 0) {
    throw Error(fmt::format("{}: \"{}\" is not a line number", suppression.source, place.substr(colon + 1)));
  }
  place.resize(colon);
  return suppression;
}

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool comment_names(std::string_view line, std::string_view rule) { return contains(suppressed_rules(line), rule); }

template <class Holds>
bool any_frame(const Place& place, Holds holds) {
  return std::ranges::any_of(place.helpers, holds) || std::ranges::any_of(place.stack, holds);
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view name) {
  std::vector<Suppression> suppressions;
  std::istringstream lines(as_typed(text, name));
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    const std::string_view entry = trimmed(std::string_view(line).substr(0, line.find('#')));
    if (!entry.empty()) suppressions.push_back(parse_line(entry, fmt::format("{}:{}", name, number)));
  }
  return suppressions;
}

bool suppresses(const Suppression& suppression, const Finding& finding) {
  if (suppression.rule != "*" && suppression.rule != finding.rule->name) return false;
  const std::string place = suppression.place.starts_with("./") ? suppression.place.substr(2) : suppression.place;
  return any_frame(finding.place, [&](const SourceFrame& frame) {
    const bool in_file = matches(place, frame.file) || matches("*/" + place, frame.file);
    if (suppression.line != 0) return in_file && frame.line == suppression.line;
    return in_file || matches(place, frame.function) || matches(place + "<*", frame.function);
  });
}

bool is_suppressed_in_source(const Finding& finding) {
  return any_frame(finding.place, [&](const SourceFrame& frame) {
    return comment_names(frame.text, finding.rule->name) ||
           (starts_with_any(trimmed(frame.text_above), {"//", "/*", "#"}) &&
            comment_names(frame.text_above, finding.rule->name));
  });
}

}  // namespace kerntime
