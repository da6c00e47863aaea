// Whether reruns with a fix produce what plain reruns do.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/results.hpp"
#include "experiments/printed_lines.hpp"

namespace kerntime {

// What one run produced.
struct Outcome {
  std::optional<int> status;                     // none if it ran out of time
  std::shared_ptr<const Printed> output;         // runs that printed the same may share it
  std::map<std::string, std::uint64_t> digests;  // by what they are of: "the file /tmp/out.bin"
  std::optional<Time> length;                    // from the first submission to the last wait
  std::uint64_t skipped = 0, inserted = 0;
  std::set<std::size_t> skipping;                     // the fixes of which a wait was skipped
  std::map<std::size_t, std::uint64_t> remedied;      // calls, by the index of the fix
  std::map<std::string, std::vector<float>> samples;  // of downloads, named as their digests are
};

struct Comparison {
  std::optional<bool> same;  // unknown if the plain runs agree on nothing but their status
  std::optional<Difference> difference;
  std::vector<TimingLine> timing_lines;  // the first thousand
  // Of a printed number, as a share of it, or of sampled floats, as a share of their largest. Unknown if there are
  // none.
  std::optional<double> largest_change;
};

// Whatever differs among the plain runs is set aside, and so are numbers that are plainly times or rates.
Comparison compare_outcomes(std::span<const Outcome> plain, std::span<const Outcome> fixed);

}  // namespace kerntime
