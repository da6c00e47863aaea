#include "patch/checkout.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace kerntime::patch {

// A checkout on another system may have other line ends, so a digest is of the text with plain ones. An older recording
// has no digest, and then every line that it quotes must be in its place.
bool Checkout::is_as_it_ran(const std::string& name, const std::string& text) const {
  const std::string plain = source::with_plain_lines(text);
  std::vector<std::string> lines;
  std::istringstream stream(plain);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  for (const Recording& recording : recordings_) {
    for (const Trace& trace : recording.processes) {
      if (const auto known = std::ranges::find(trace.quoted_files, name, &QuotedFile::file);
          known != trace.quoted_files.end()) {
        if (known->digest != digest_of_lines(text)) return false;
        continue;
      }
      for (const SourceLine& quoted : trace.source_lines) {
        if (trace.text(quoted.file) != name) continue;
        if (quoted.line == 0 || quoted.line > lines.size()) return false;
        const std::string_view line = lines[quoted.line - 1];
        if (line.substr(0, std::min(line.find_last_not_of(" \t") + 1, limits::kQuotedLine)) != trace.text(quoted.text))
          return false;
      }
    }
  }
  return true;
}

const Checkout::File& Checkout::file_of(const SourceFrame& frame) {
  if (const auto known = files_.find(frame.file); known != files_.end()) return known->second;
  if (frame.file.empty() || frame.text.empty() || frame.whole_function) throw Declined{"its source line is not known"};
  const std::filesystem::path path = repository_.file_for(frame);
  if (path.empty()) throw Declined{"its file is not in this checkout or folder"};
  std::string text;
  try {
    text = read_file(repository_.root() / path, limits::kTextFile);
  } catch (const Error&) {
    throw Declined{"its file cannot be read, or is over 1 MiB"};
  }
  if (!is_as_it_ran(frame.file, text)) throw Changed{path};
  if (std::ranges::count(source::with_plain_lines(text), '\n') != std::ranges::count(text, '\n'))
    throw Declined{"its file has line ends that a diff cannot have"};
  const auto grammar = path.extension() == ".py" ? source::Grammar::python : source::Grammar::cpp;
  return files_.try_emplace(frame.file, File{path, SourceText(grammar, std::move(text))}).first->second;
}

}  // namespace kerntime::patch
