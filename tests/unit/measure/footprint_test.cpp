#include "measure/footprint.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace kerntime::measure {
namespace {

TEST(Footprint, AnArrayTakesOneRowAndSoDoesEveryOtherElement) {
  for (const std::uint64_t bits : {~std::uint64_t{0}, std::uint64_t{0x0F0F0F0F0F0F0F0F}}) {
    Footprint footprint;
    append(footprint, 1024, std::vector(100, bits));
    append(footprint, 1024 + 6400, std::vector(100, bits));
    EXPECT_EQ(footprint, (Footprint{{16, 200, bits}}));
  }
}

TEST(Footprint, TwoRangesShareExactlyTheirOverlap) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::array<std::uint64_t, 4> at = {random() % 400, random() % 300, random() % 400, random() % 300};
    const std::uint64_t start = std::max(at[0], at[2]);
    const std::uint64_t end = std::max(start, std::min(at[0] + at[1], at[2] + at[3]));
    const Footprint common = common_to(footprint_of(at[0], at[1]), footprint_of(at[2], at[3]));
    ASSERT_EQ(bytes_in(common), end - start);
    ASSERT_EQ(common.empty() ? start : first_address(common.front()), start);
  }
}

TEST(Footprint, TwoBitmapsShareTheBitsThatBothHave) {
  std::mt19937_64 random(2);
  constexpr std::array<std::uint64_t, 4> kPatterns = {0, ~std::uint64_t{0}, 0x5555555555555555, 0xAAAAAAAAAAAAAAAA};
  for (int round = 0; round < 500; ++round) {
    std::array<std::vector<std::uint64_t>, 2> bitmaps;
    std::array<Footprint, 2> footprints;
    for (std::size_t side = 0; side < 2; ++side) {
      while (bitmaps.at(side).size() < 60)
        bitmaps.at(side).insert(bitmaps.at(side).end(), random() % 9, kPatterns.at(random() % 4));
      bitmaps.at(side).resize(60);
      append(footprints.at(side), 0, bitmaps.at(side));
    }
    std::uint64_t expected = 0;
    for (std::size_t unit = 0; unit < 60; ++unit) expected += std::popcount(bitmaps[0][unit] & bitmaps[1][unit]);
    ASSERT_EQ(bytes_in(common_to(footprints[0], footprints[1])), expected);
  }
}

}  // namespace
}  // namespace kerntime::measure
