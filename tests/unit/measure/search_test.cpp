#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "measure/noise.hpp"
#include "measure/shapes.hpp"

namespace kerntime::measure {
namespace {

std::vector<LaunchShape> shapes_for(const LaunchShape& original, std::uint32_t largest_block = 1024) {
  return candidate_shapes(original, {132, largest_block, [](const LaunchShape& shape) {
                                       return shape.shared_bytes > 48 << 10 ? 0 : 2048 / shape.threads_in_block();
                                     }});
}

bool tries(const LaunchShape& original, const LaunchShape& shape) {
  return std::ranges::count(shapes_for(original), shape) == 1;
}

TEST(Shapes, ServeEachCommonKindOfKernel) {
  EXPECT_TRUE(tries({{156'250, 1, 1}, {64, 1, 1}}, {{39'063, 1, 1}, {256, 1, 1}}));  // a thread for each element
  EXPECT_TRUE(tries({{30, 1, 1}, {768, 1, 1}}, {{264, 1, 1}, {1024, 1, 1}}));        // one full wave
  EXPECT_TRUE(tries({{5000, 1, 1}, {32, 1, 1}}, {{5000, 1, 1}, {128, 1, 1}}));       // a block for each row
  EXPECT_TRUE(tries({{400, 2, 1}, {32, 32, 1}}, {{3200, 1, 1}, {4, 64, 1}}));
  EXPECT_TRUE(tries({{64, 64, 64}, {2, 2, 2}}, {{4, 32, 64}, {32, 4, 2}}));
  EXPECT_TRUE(tries({{512, 512, 1}, {1, 1, 1}}, {{16, 64, 1}, {32, 8, 1}}));
}

TEST(Shapes, LeaveAnAxisOfBatchesAlone) {
  for (const LaunchShape& shape : shapes_for({{100, 7, 1}, {64, 1, 1}})) EXPECT_EQ(shape.block[1], 1U);
}

TEST(Shapes, GiveALargerBlockMoreSharedMemoryAndASmallerOneNoLess) {
  EXPECT_TRUE(tries({{64, 1, 1}, {128, 1, 1}, 512}, {{32, 1, 1}, {256, 1, 1}, 1024}));
  EXPECT_TRUE(tries({{64, 1, 1}, {128, 1, 1}, 512}, {{128, 1, 1}, {64, 1, 1}, 512}));
}

TEST(Shapes, AreDistinctAndCanBeLaunchedWhateverTheOriginal) {
  test::Noise noise(4);
  const auto up_to = [&](double most) {
    return noise.uniform() < 0.3 ? 1U : static_cast<std::uint32_t>(std::pow(most, noise.uniform()));
  };
  for (int run = 0; run < 300; ++run) {
    const LaunchShape original{{up_to(2e9), up_to(65'535), up_to(65'535)}, {up_to(32), up_to(4), up_to(4)}, up_to(4e4)};
    const std::vector<LaunchShape> shapes = shapes_for(original, 512);
    ASSERT_LE(shapes.size(), kMostShapes);
    ASSERT_EQ(std::set(shapes.begin(), shapes.end()).size(), shapes.size());
    for (const LaunchShape& shape : shapes) {
      ASSERT_TRUE(shape != original && shape.blocks() > 0 && shape.threads_in_block() <= 512 && shape.block[2] <= 64);
      ASSERT_TRUE(shape.grid[0] < 1U << 31U && shape.grid[1] <= 65'535 && shape.grid[2] <= 65'535 &&
                  shape.shared_bytes <= 48 << 10);
    }
  }
}

}  // namespace
}  // namespace kerntime::measure
