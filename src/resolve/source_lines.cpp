#include "resolve/source_lines.hpp"

#include <algorithm>

#include "source/queries.hpp"

namespace kerntime {

SourceLines::SourceLines(const Trace& trace) : trace_(trace) {
  for (const SourceLine& line : trace.source_lines) lines_[{line.file, line.line}] = trace.text(line.text);
}

std::string_view SourceLines::at(TextId file, std::uint32_t line) const {
  const auto found = lines_.find({file, line});
  return found != lines_.end() ? found->second : "";
}

std::vector<std::uint32_t> SourceLines::lines_that_call(TextId file, std::string_view function, std::uint32_t near,
                                                        std::string_view callee) const {
  const auto whole = std::ranges::find(trace_.whole_sources, trace_.text(file), &WholeSource::file);
  if (whole == trace_.whole_sources.end()) return {};
  std::shared_ptr<const source::Tree>& tree = trees_[file];
  if (!tree) tree = std::make_shared<source::Tree>(source::Grammar::python, source::with_plain_lines(whole->text));
  return source::lines_that_call(*tree, function, near, callee);
}

}  // namespace kerntime
