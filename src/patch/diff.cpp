#include "patch/diff.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kerntime::patch {
namespace {

constexpr std::size_t kContext = 3;

// Each has its line end.
std::vector<std::string_view> split(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  return lines;
}

std::string marked(char mark, std::span<const std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines)
    (text += mark).append(line).append(line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  return text;
}

// As git writes a name with unusual bytes.
std::string name_in_diff(const std::string& path) {
  std::string escaped;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    escaped += byte <= ' ' || byte > '~' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return escaped == path ? path : '"' + escaped + '"';
}

}  // namespace

bool clash(const TextEdit& a, const TextEdit& b) { return a != b && a.from < b.to && b.from < a.to; }

std::vector<LineEdit> as_lines(std::string_view text, TextEdits edits) {
  std::ranges::sort(edits);
  edits.erase(std::unique(edits.begin(), edits.end()), edits.end());
  const auto line_start = [&](std::size_t at) { return at == 0 ? 0 : text.rfind('\n', at - 1) + 1; };
  const auto line_end = [&](std::size_t at) { return std::min(text.find('\n', at), text.size() - 1) + 1; };
  std::vector<LineEdit> changes;
  for (auto edit = edits.begin(); edit != edits.end();) {
    const std::size_t from = line_start(edit->from);
    std::size_t done = from;
    std::string after;
    for (; edit != edits.end() && line_start(edit->from) <= done; ++edit) {
      after.append(text.substr(done, edit->from - done)).append(edit->text);
      done = edit->to;
    }
    after += text.substr(done, line_end(done) - done);
    std::vector<std::string_view> old_lines = split(text.substr(from, line_end(done) - from));
    std::vector<std::string_view> new_lines = split(after);
    while (!old_lines.empty() && !new_lines.empty() && old_lines.back() == new_lines.back())
      old_lines.pop_back(), new_lines.pop_back();
    changes.push_back({static_cast<std::size_t>(std::ranges::count(text.substr(0, from), '\n')) + 1, old_lines.size(),
                       fmt::format("{}", fmt::join(new_lines, ""))});
  }
  return changes;
}

std::string unified_diff(const std::string& path, std::string_view text, const std::vector<LineEdit>& changes) {
  const std::vector<std::string_view> lines = split(text);
  const auto old_lines = [&](std::size_t from, std::size_t to) { return std::span(lines).subspan(from, to - from); };
  std::string diff =
      fmt::format("diff --git {0} {1}\n--- {0}\n+++ {1}\n", name_in_diff("a/" + path), name_in_diff("b/" + path));
  std::size_t added = 0;
  std::size_t removed = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    const std::size_t from = change->line - 1 - std::min(change->line - 1, kContext);
    const std::size_t new_from = from + added - removed;
    std::size_t at = from;
    std::string hunk;
    for (; change != changes.end() && change->line - 1 <= at + 2 * kContext; ++change) {
      hunk += marked(' ', old_lines(at, change->line - 1));
      at = change->line - 1 + change->removed;
      hunk += marked('-', old_lines(change->line - 1, at)) + marked('+', split(change->text));
      removed += change->removed;
      added += split(change->text).size();
    }
    const std::size_t to = std::min(at + kContext, lines.size());
    diff += fmt::format("@@ -{},{} +{},{} @@\n{}{}", from + 1, to - from, new_from + 1, to + added - removed - new_from,
                        hunk, marked(' ', old_lines(at, to)));
  }
  return diff;
}

}  // namespace kerntime::patch
