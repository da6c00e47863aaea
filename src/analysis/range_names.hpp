// NVTX ranges whose names only count, such as "step 17", are one series: "step #".
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "trace/trace.hpp"

namespace kerntime {

// A number counts if it takes 8 or more values in a row, or over 32 of any kind, such as the ids of requests. Others,
// such as the sizes of a sweep, keep ranges apart.
class RangeNames {
 public:
  explicit RangeNames(const Trace& trace);

  // The same for all names of a series: one of them. Any other name is its own.
  [[nodiscard]] TextId series_of(TextId name) const {
    return name.index() < series_.size() && series_[name] ? series_[name] : name;
  }
  [[nodiscard]] std::string_view shown(TextId name) const;

 private:
  const Trace& trace_;
  Table<Text, TextId> series_;
  std::unordered_map<TextId, std::string> patterns_;  // by series
};

}  // namespace kerntime
