#include "runner/logs/excerpts.hpp"

#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kLongestLine = 400;

// Those on the stacks of clock reads, where the value flow starts.
std::set<TextId> files_with_clocks(const Trace& trace) {
  std::set<TextId> files;
  std::vector<bool> seen(trace.stacks.size());
  for (const Call& call : trace.calls) {
    if (call.kind != CallKind::clock_read) continue;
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
  std::vector<bool> seen(trace.stacks.size());
  for (const Call& call : trace.calls) {
    if (call.kind != CallKind::clock_read && call.kind != CallKind::wait_device && call.kind != CallKind::wait_stream &&
        call.kind != CallKind::wait_event)
      continue;
    for (StackId stack = call.stack; stack && !seen[stack.index()]; stack = trace.stacks[stack].caller) {
      seen[stack.index()] = true;
      uses[trace.frames[trace.stacks[stack].frame].file].is_judged = true;
    }
  }
  return uses;
}

// A file's lines as a report quotes them. A lone carriage return ends one too, as it does for a compiler.
std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.push_back(line.substr(0, std::min(line.find_last_not_of(" \t") + 1, kLongestLine)));
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

bool is_suppression(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return starts_with_any(line, {"//", "/*", "#"}) && contains(line, "kerntime: ignore ");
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

void add_excerpts(Trace& trace, Interner& intern, SourcesThatRan& sources) {
  std::map<TextId, std::set<std::uint32_t>> wanted;
  std::set<TextId> scripts;
  for (const Frame& frame : trace.frames) {
    const bool is_python = frame.language == Language::python;
    if (!frame.file || is_installed_source(trace.text(frame.file)) ||
        (is_python && !is_users_python(trace.text(frame.file))))
      continue;
    wanted[frame.file].insert(frame.line);
    if (is_python) scripts.insert(frame.file);
  }
  std::map<TextId, SourcesThatRan::Use> uses = uses_of_files(trace);
  const std::set<TextId> with_clocks = files_with_clocks(trace);
  for (const auto& [file, numbers] : wanted) {
    const std::string path(trace.text(file));
    const std::unique_ptr<std::istream> source = sources.open(path, uses[file]);
    if (!source) continue;
    std::ostringstream whole;
    whole << source->rdbuf();
    const std::string text = std::move(whole).str();
    const std::vector<std::string_view> lines = lines_of(text);
    for (const std::uint32_t line : numbers) {
      if (line == 0 || line > lines.size()) continue;
      if (line > 1 && !numbers.contains(line - 1) && is_suppression(lines[line - 2]))
        trace.source_lines.add({file, line - 1, intern(lines[line - 2])});
      trace.source_lines.add({file, line, intern(lines[line - 1])});
    }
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
    if (frame.language == Language::python && file.ends_with(".py") && is_users_python(file)) files.insert(frame.file);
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
