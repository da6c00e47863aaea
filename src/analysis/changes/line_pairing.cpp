// A line is known by its text, since an edit above it changes its number. The number decides only among lines of one
// text, and for a line whose own text was edited.
#include "analysis/changes/line_pairing.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <tuple>

#include "base/text.hpp"

namespace kerntime {
namespace {

using Lines = std::vector<const LineTime*>;

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

Lines in_source_order(std::span<const LineTime> lines) {
  Lines sorted;
  for (const LineTime& line : lines) sorted.push_back(&line);
  std::ranges::stable_sort(sorted, {},
                           [](const LineTime* line) { return std::tie(line->frame.file, line->frame.line); });
  return sorted;
}

class LinePairer {
 public:
  LinePairer(std::span<const LineTime> a, std::span<const LineTime> b)
      : a_(in_source_order(a)), b_(in_source_order(b)) {}

  std::vector<LinePair> pair() {
    pair_by_text({.file = true, .function = true});
    pair_by_text({.file = true});
    pair_by_text({.function = true});
    pair_by_number();
    std::vector<LinePair> pairs;
    pairs.reserve(a_.size() + b_.size());
    for (const LineTime* line : a_) pairs.push_back({line, is_free(line) ? nullptr : partners_.at(line)});
    for (const LineTime* line : b_) {
      if (is_free(line)) pairs.push_back({nullptr, line});
    }
    return pairs;
  }

 private:
  // The names that must agree. The other one may have been changed.
  struct Names {
    bool file = false, function = false;
  };

  [[nodiscard]] bool is_free(const LineTime* line) const { return !partners_.contains(line); }

  void join(const LineTime* a, const LineTime* b) {
    partners_[a] = b;
    partners_[b] = a;
  }

  void pair_by_text(Names same) {
    std::map<std::tuple<bool, std::string_view, std::string_view, std::string>, std::array<Lines, 2>> groups;
    for (const Lines* side : {&a_, &b_}) {
      for (const LineTime* line : *side) {
        const SourceFrame& frame = line->frame;
        if (!is_free(line) || (frame.text.empty() && !(same.file && same.function))) continue;
        groups[{line->is_users, same.file ? file_name(frame.file) : "",
                same.function ? std::string_view(frame.function) : "", without_spaces(frame.text)}]
            .at(side == &a_ ? 0 : 1)
            .push_back(line);
      }
    }
    for (const auto& [key, group] : groups) {
      const auto& [a, b] = group;
      if (a.size() == b.size()) {
        for (std::size_t i = 0; i < a.size(); ++i) join(a[i], b[i]);
      } else if (!std::get<std::string>(key).empty()) {
        repeated_.push_back(group);
      }
    }
  }

  // The rest are looked for where they would be if they had moved with a neighbour that has been paired.
  void pair_by_number() {
    std::multimap<std::tuple<std::string_view, std::string_view, std::int64_t>, const LineTime*> by_number;
    for (const LineTime* line : b_)
      by_number.insert({{file_name(line->frame.file), line->frame.function, line->frame.line}, line});
    const auto look_for = [&](const LineTime* line, const SourceFrame& from, const SourceFrame& to) {
      const auto [first, end] = by_number.equal_range(
          {file_name(to.file), line->frame.function, std::int64_t{line->frame.line} + to.line - from.line});
      const auto found = std::find_if(first, end, [&](const auto& each) { return is_free(each.second); });
      if (found != end && is_free(line) && line->frame.line != 0) join(line, found->second);
    };
    Lines paired;
    std::ranges::copy_if(a_, std::back_inserter(paired), [&](const LineTime* line) { return !is_free(line); });
    auto below = paired.begin();
    for (const LineTime* line : a_) {
      if (below != paired.end() && *below == line) {
        ++below;
        continue;
      }
      Lines neighbours(below == paired.begin() ? below : below - 1, below == paired.end() ? below : below + 1);
      std::erase_if(neighbours, [&](const LineTime* each) { return each->frame.file != line->frame.file; });
      for (const LineTime* each : neighbours) look_for(line, each->frame, partners_.at(each)->frame);
      if (neighbours.empty()) look_for(line, line->frame, line->frame);
    }
    for (auto& [a, b] : repeated_) {
      for (Lines* side : {&a, &b}) std::erase_if(*side, [&](const LineTime* line) { return !is_free(line); });
      for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) join(a[i], b[i]);
    }
  }

  Lines a_, b_;
  std::map<const LineTime*, const LineTime*> partners_;
  std::vector<std::array<Lines, 2>> repeated_;  // lines of one text, of which one side has more
};

}  // namespace

std::vector<LinePair> pair_lines(std::span<const LineTime> a, std::span<const LineTime> b) {
  return LinePairer(a, b).pair();
}

}  // namespace kerntime
