// How often the sampler looks at the program.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/units.hpp"

namespace kerntime {

class SamplingPace {
 public:
  // The mean time from one look to the next, once so many samples have been taken.
  [[nodiscard]] Time period(std::size_t samples) const {
    return std::max<Time>(kShortestPeriod * (1LL << samples / kSamplesAtOnePeriod), cost_ * kPartOfCore);
  }

  // A look that opens files, or that a virtual machine's host interrupts, may take a thousand times as long as the
  // next. Paying that back would leave seconds unsampled, so only a cost that lasts can slow the pace by much.
  void look_took(Time cpu) {
    const Time most = kMostSurprise * std::max(cost_, kShortestPeriod / kPartOfCore);
    cost_ += (std::min(cpu, most) - cost_) / kLooksInMean;
  }

 private:
  static constexpr Time kShortestPeriod = std::chrono::milliseconds(5);
  static constexpr int kPartOfCore = 60;  // the most that sampling takes, since it may share the program's
  static constexpr std::size_t kSamplesAtOnePeriod = 100'000;  // then it doubles, which bounds the log of a long run
  static constexpr int kLooksInMean = 16, kMostSurprise = 8;

  Time cost_{};
};

}  // namespace kerntime
