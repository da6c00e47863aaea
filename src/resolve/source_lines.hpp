// The lines of source that a trace holds.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

namespace source {
class Tree;
}

class SourceLines {
 public:
  explicit SourceLines(const Trace& trace);

  // Empty if the trace does not have that line.
  [[nodiscard]] std::string_view at(TextId file, std::uint32_t line) const;

  // As in source/queries.hpp. There are none unless the trace has the whole file.
  [[nodiscard]] std::vector<std::uint32_t> lines_that_call(TextId file, std::string_view function, std::uint32_t near,
                                                           std::string_view callee) const;

 private:
  const Trace& trace_;
  std::map<std::pair<TextId, std::uint32_t>, std::string_view> lines_;
  mutable std::map<TextId, std::shared_ptr<const source::Tree>> trees_;
};

}  // namespace kerntime
