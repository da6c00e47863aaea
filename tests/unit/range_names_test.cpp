#include "analysis/range_names.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

namespace kerntime::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

template <class Name>
std::set<std::string> series_among(int count, Name name) {
  Trace trace;
  Interner intern(trace);
  for (int at = 0; at < count; ++at) trace.ranges.add({intern(name(at))});
  const RangeNames names(trace);
  std::set<std::string> shown;
  std::set<TextId> series;
  for (const Range& range : trace.ranges) {
    shown.emplace(names.shown(range.name));
    series.insert(names.series_of(range.name));
  }
  EXPECT_EQ(series.size(), shown.size());
  return shown;
}

TEST(RangeNames, ThatCountAreOneSeries) {
  EXPECT_THAT(series_among(8, [](int at) { return fmt::format("step {}", at + 5); }), ElementsAre("step #"));
  EXPECT_THAT(series_among(99, [](int at) { return fmt::format("conv3x3_it{}", at * 50); }),
              ElementsAre("conv3x3_it#"));
  EXPECT_THAT(series_among(99, [](int at) { return fmt::format("request {:08x}", at * 2654435761U); }),
              ElementsAre("request #"));
}

TEST(RangeNames, KeepTheNumbersThatDoNotCount) {
  EXPECT_THAT(series_among(40, [](int at) { return fmt::format("n={} rep {}", 512 << at % 2, at / 2); }),
              ElementsAre("n=1024 rep #", "n=512 rep #"));
  EXPECT_THAT(series_among(25, [](int at) { return fmt::format("size {}", 1 << at); }), SizeIs(25));
  EXPECT_THAT(series_among(10, [](int at) { return fmt::format("8x{}", 1024 << at); }), SizeIs(10));
  EXPECT_THAT(series_among(4, [](int at) { return fmt::format("layer{}", at); }), SizeIs(4));
}

}  // namespace
}  // namespace kerntime::test
