// Whether B is faster or slower than A.
//
// The unit is a pair of measurements made one after the other, so drift falls on both. The interval comes from how
// the pairs' ratios differ, which includes whatever varies between them, such as the process.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "measure/timing.hpp"

namespace kerntime::measure {

enum class Verdict : std::uint8_t { faster, slower, same, unsure, differs };
std::string_view name_of(Verdict verdict);

struct Criterion {
  double threshold = 0.01;  // the smallest change that counts, as a share
  std::size_t cases = 1;    // how many comparisons are judged together
};

// The interval is a 99% one. `same` needs all of it within the threshold, and `faster` and `slower` all of it beyond.
// Among many cases some would get there by chance, so those two must also differ at a risk of 4% for all together.
struct Judgement {
  Ratio ratio;
  Verdict verdict = Verdict::unsure;
};

class Pairs {
 public:
  [[nodiscard]] std::size_t size() const { return logarithms_.size(); }

  void add(const Timing& a, const Timing& b);

  // Adds a pair. A and B take turns to go first, so that a steady drift cancels.
  void measure(const std::function<Timing()>& a, const std::function<Timing()>& b);

  // Needs a pair. With only one, the interval is unbounded.
  [[nodiscard]] Ratio ratio(double risk) const;

  // Each look at the data is a chance to stop on noise. So there are only a few, and they share the risk.
  [[nodiscard]] bool is_enough(const Criterion& criterion) const;
  [[nodiscard]] Judgement judge(const Criterion& criterion) const;

  static constexpr std::size_t kFewest = 4, kMost = 32;

 private:
  std::vector<double> logarithms_;
  double variance_within_ = 0;  // summed over the pairs
};

// Of two results from different times. Nothing in them shows how runs vary, so the interval leaves that out, and a
// difference must exceed what runs of memory-bound kernels are known to do.
Judgement judge_unpaired(const Timing& a, const Timing& b, const Criterion& criterion);

}  // namespace kerntime::measure
