#include "runner/logs/excerpts.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "base/limits.hpp"
#include "base/names.hpp"
#include "resolve/python_files.hpp"
#include "source/source_text.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kLongestLine = 400;

using Wanted = std::map<TextId, std::set<std::uint32_t>>;

void want(Wanted& wanted, const Frame& frame, std::uint32_t lines_after) {
  if (!frame.file) return;
  for (std::uint32_t line = frame.line - std::min(frame.line, source::kLinesBack); line <= frame.line + lines_after;
       ++line) {
    wanted[frame.file].insert(line);
  }
}

Wanted wanted_lines(const Trace& trace) {
  Wanted wanted;
  for (const Frame& frame : trace.frames) want(wanted, frame, 0);
  std::set<StackId> seen;
  for (const Call& call : trace.calls) {
    if (call.kind != CallKind::clock_read) continue;
    for (StackId stack = call.stack; stack && seen.insert(stack).second; stack = trace.stacks[stack].caller) {
      want(wanted, trace.frames[trace.stacks[stack].frame], source::kLinesAhead);
    }
  }
  return wanted;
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

std::string_view without_editor_marks(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line.substr(0, std::min(line.find_last_not_of(" \t\r") + 1, kLongestLine));
}

// A stranger's trace may name any path, and come with a link. Only a file that really is a script is quoted.
std::filesystem::path find_script(std::string_view name, const std::filesystem::path& beside) {
  if (name.find('\0') != std::string_view::npos) return {};
  std::error_code error;
  const std::filesystem::path given(name);
  const std::filesystem::path path = canonical(is_regular_file(given, error) ? given : beside / given, error);
  const bool is_script =
      path.extension() == ".py" && is_regular_file(path, error) && file_size(path, error) <= limits::kTextFile;
  return is_script ? path : std::filesystem::path();
}

}  // namespace

void add_excerpts(Trace& trace, Interner& intern, SourcesThatRan& sources) {
  std::set<TextId> packages;
  for (const Frame& frame : trace.frames) {
    if (frame.language == Language::python && !is_users_python(trace.text(frame.file))) packages.insert(frame.file);
  }
  std::map<TextId, SourcesThatRan::Use> uses = uses_of_files(trace);
  for (const auto& [file, lines] : wanted_lines(trace)) {
    const std::filesystem::path path(trace.text(file));
    if (is_installed_source(path.native()) || packages.contains(file)) continue;
    const std::unique_ptr<std::istream> source = sources.open(path, uses[file]);
    if (!source) continue;
    std::string text;
    for (std::uint32_t line = 1; line <= *lines.rbegin() && std::getline(*source, text); ++line) {
      if (lines.contains(line)) trace.source_lines.add({file, line, intern(without_editor_marks(text))});
    }
  }
}

void add_python_sources(Trace& trace, const std::filesystem::path& beside) {
  std::set<TextId> files;
  for (const Frame& frame : trace.frames) {
    const std::string_view file = trace.text(frame.file);
    if (frame.language == Language::python && file.ends_with(".py") && is_users_python(file)) files.insert(frame.file);
  }
  for (const TextId file : files) {
    const std::filesystem::path path = find_script(trace.text(file), beside);
    if (path.empty()) continue;
    std::ifstream source(path);
    std::string text;
    for (std::uint32_t line = 1; std::getline(source, text); ++line) {
      trace.source_lines.add({file, line, trace.texts.add({std::string(without_editor_marks(text))})});
    }
  }
}

}  // namespace kerntime
