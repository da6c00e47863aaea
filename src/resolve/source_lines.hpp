// The lines of source that a trace holds.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

class SourceLines {
 public:
  explicit SourceLines(const Trace& trace) {
    for (const SourceLine& line : trace.source_lines) lines_[{line.file, line.line}] = trace.text(line.text);
  }

  // Empty if the trace does not have that line.
  [[nodiscard]] std::string_view at(TextId file, std::uint32_t line) const {
    const auto found = lines_.find({file, line});
    return found != lines_.end() ? found->second : "";
  }

  [[nodiscard]] std::vector<std::string_view> all_of(TextId file) const {
    std::vector<std::string_view> text;
    for (auto line = lines_.lower_bound({file, 0}); line != lines_.end() && line->first.first == file; ++line) {
      text.push_back(line->second);
    }
    return text;
  }

 private:
  std::map<std::pair<TextId, std::uint32_t>, std::string_view> lines_;
};

}  // namespace kerntime
