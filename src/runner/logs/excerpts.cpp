#include "runner/logs/excerpts.hpp"

#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "base/suppression_comment.hpp"
#include "source/redaction.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

std::set<TextId> files_on_stacks_of(const Trace& trace, std::initializer_list<CallKind> kinds) {
  std::set<TextId> files;
  std::vector<bool> seen(trace.stacks.size());
  for (const Call& call : trace.calls) {
    if (std::ranges::find(kinds, call.kind) == kinds.end()) continue;
    for (StackId stack = call.stack; stack && !seen[stack.index()]; stack = trace.stacks[stack].caller) {
      seen[stack.index()] = true;
      files.insert(trace.frames[trace.stacks[stack].frame].file);
    }
  }
  return files;
}

std::map<TextId, SourcesThatRan::Use> uses_of_files(const Trace& trace) {
  std::map<TextId, SourcesThatRan::Use> uses;
  for (const Frame& frame : trace.frames) {
    if (frame.file && frame.module)
      uses[frame.file].compiled_into.emplace(trace.text(trace.modules[frame.module].path));
  }
  const auto judged = {CallKind::clock_read, CallKind::wait_device, CallKind::wait_stream, CallKind::wait_event};
  for (const TextId file : files_on_stacks_of(trace, judged)) uses[file].is_judged = true;
  return uses;
}

// A file's lines as a report quotes them. A lone carriage return ends one too, as it does for a compiler.
std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.push_back(line.substr(0, std::min(line.find_last_not_of(" \t") + 1, limits::kQuotedLine)));
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

bool is_suppression(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return starts_with_any(line, {"//", "/*", "#"}) && !suppressed_rules(line).empty();
}

bool is_quoted(const Trace& trace, const Frame& frame) {
  const std::string_view file = trace.text(frame.file);
  return frame.file &&
         (frame.language == Language::python ? is_users_python(file, trace.mine) : is_users_source(file, trace.mine));
}

std::optional<std::string> text_of(const std::filesystem::path& path) {
  try {
    std::error_code error;
    return is_regular_file(path, error) ? std::optional(read_file(path, limits::kTextFile)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A stranger's trace may name any path, and come with a link. Only a file that really is a script is quoted.
std::filesystem::path find_script(std::string_view name, const std::filesystem::path& beside) {
  if (name.find('\0') != std::string_view::npos) return {};
  std::error_code error;
  const std::filesystem::path given(name);
  const std::filesystem::path path = canonical(is_regular_file(given, error) ? given : beside / given, error);
  return path.extension() == ".py" ? path : std::filesystem::path();
}

}  // namespace

void adopt_installed_program(Trace& trace) {
  const auto is_own = [&](const Frame& frame) {
    return frame.module ? trace.modules[frame.module].own : is_quoted(trace, frame);
  };
  const auto is_in_a_package = [&](const Frame& frame) { return is_mine(kAnyPackage, trace.text(frame.file)); };
  if (trace.mine.empty() && std::ranges::none_of(trace.frames, is_own) &&
      std::ranges::any_of(trace.frames, is_in_a_package))
    trace.mine = kAnyPackage;
}

void add_excerpts(Trace& trace, Interner& intern, SourcesThatRan& sources) {
  std::map<TextId, std::map<std::uint32_t, bool>> wanted;  // whether each line has a part in a call
  std::set<TextId> scripts;
  std::map<TextId, SourcesThatRan::Use> uses = uses_of_files(trace);
  for (const Frame& frame : trace.frames) {
    if (!is_quoted(trace, frame)) continue;
    wanted[frame.file][frame.line] = true;
    if (!frame.module) scripts.insert(frame.file);
  }
  for (const auto& [frame, caller] : trace.sampled_stacks) {
    if (!is_quoted(trace, frame)) continue;
    if (!wanted.contains(frame.file)) uses[frame.file].is_only_sampled = true;
    if (!frame.module) scripts.insert(frame.file);
    wanted[frame.file].try_emplace(frame.line, false);
  }
  const std::set<TextId> with_clocks =
      files_on_stacks_of(trace, {CallKind::clock_read});  // the value flow starts there
  for (const auto& [file, numbers] : wanted) {
    const std::string path(trace.text(file));
    const std::unique_ptr<std::istream> source = sources.open(path, uses[file]);
    if (!source) continue;
    std::ostringstream whole;
    whole << source->rdbuf();
    const std::string text = std::move(whole).str();
    const std::vector<std::string_view> lines = lines_of(text);
    // A sample can land on any line, such as one that logs in with a token.
    const bool is_sampled = std::ranges::any_of(numbers, [](const auto& each) { return !each.second; });
    const source::Grammar grammar = scripts.contains(file) ? source::Grammar::python : source::Grammar::cpp;
    const std::string redacted = is_sampled ? source::without_strings(grammar, text) : "";
    const std::vector<std::string_view> safe_lines = lines_of(redacted);
    for (const auto& [line, has_call] : numbers) {
      if (line == 0 || line > lines.size()) continue;
      if (line > 1 && !numbers.contains(line - 1) && is_suppression(lines[line - 2]))
        trace.source_lines.add({file, line - 1, intern(lines[line - 2])});
      if (has_call || (line <= safe_lines.size() && !safe_lines[line - 1].empty()))
        trace.source_lines.add({file, line, intern((has_call ? lines : safe_lines)[line - 1])});
    }
    trace.quoted_files.add({path, digest_of_lines(text)});
    if (with_clocks.contains(file)) trace.whole_sources.push_back({path, path, text, scripts.contains(file)});
  }
}

bool reload_sources(Trace& trace) {
  std::vector<WholeSource> sources;
  for (const SourceFile& each : trace.source_files) {
    std::optional<std::string> text = text_of(each.file);
    if (!text || digest_of(*text) != each.digest) return false;
    sources.push_back({each.file, each.file, std::move(*text), each.is_python});
  }
  if (sources.empty()) return false;
  trace.whole_sources = std::move(sources);
  return true;
}

void add_python_sources(Trace& trace, const std::filesystem::path& beside) {
  std::set<TextId> files;
  for (const Frame& frame : trace.frames) {
    const std::string_view file = trace.text(frame.file);
    if (frame.language == Language::python && file.ends_with(".py") && is_users_python(file, trace.mine))
      files.insert(frame.file);
  }
  for (const TextId file : files) {
    const std::filesystem::path path = find_script(trace.text(file), beside);
    const std::optional<std::string> text = text_of(path);
    if (!text) continue;
    trace.whole_sources.push_back({std::string(trace.text(file)), path, *text, true});
    std::uint32_t number = 0;
    for (const std::string_view line : lines_of(*text))
      trace.source_lines.add({file, ++number, trace.texts.add({std::string(line)})});
  }
}

}  // namespace kerntime
