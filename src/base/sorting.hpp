#pragma once

#include <algorithm>
#include <vector>

namespace kerntime {

// A stable sort that merges the runs which are in order already. A recorder writes its rows buffer by buffer, so most
// are, and a run that only overlaps the end of the one before it costs no more than that overlap.
template <class Row, class Less>
void sort_runs(std::vector<Row>& rows, Less less) {
  using Iterator = typename std::vector<Row>::iterator;
  std::vector<Iterator> starts;  // of the runs so far, each over twice as long as the next
  for (auto end = rows.begin(); end != rows.end();) {
    starts.push_back(end);
    end = std::is_sorted_until(end, rows.end(), less);
    for (; starts.size() > 1; starts.pop_back()) {
      const Iterator first = starts.end()[-2];
      const Iterator middle = starts.back();
      if (end != rows.end() && middle - first > 2 * (end - middle)) break;
      std::inplace_merge(std::upper_bound(first, middle, *middle, less), middle,
                         std::lower_bound(middle, end, middle[-1], less), less);
    }
  }
}

}  // namespace kerntime
