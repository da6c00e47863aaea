#include "measure/shapes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "measure/launch_limits.hpp"

namespace kerntime::measure {
namespace {

using Sizes = std::array<std::uint32_t, 3>;

// An axis along which the original has one thread to a block may count batches or rows, so it is left alone.
std::vector<std::uint32_t> sizes_along(const LaunchShape& original, std::size_t axis) {
  const bool flat = original.block[1] == 1 && original.block[2] == 1;
  if (flat && axis == 0) return {32, 64, 96, 128, 192, 256, 384, 512, 768, 1024};
  if (flat && axis == 1 && original.block[0] == 1 && original.grid[1] > 1) return {1, 2, 4, 8, 16, 32};
  if (axis > 0 && original.block[axis] == 1) return {1};
  std::vector<std::uint32_t> sizes;
  const std::uint64_t most = std::min<std::uint64_t>(kLargestBlock[axis], std::bit_ceil(original.extent(axis)));
  for (std::uint32_t size = 1; size <= most; size *= 2) sizes.push_back(size);
  return sizes;
}

// Blocks of about 256 threads are most often right.
std::vector<Sizes> candidate_blocks(const LaunchShape& original, std::uint32_t largest) {
  std::vector<Sizes> blocks;
  for (const std::uint32_t x : sizes_along(original, 0)) {
    for (const std::uint32_t y : sizes_along(original, 1)) {
      for (const std::uint32_t z : sizes_along(original, 2)) {
        if (x * y * z >= 32 && x * y * z <= largest) blocks.push_back({x, y, z});
      }
    }
  }
  std::ranges::stable_sort(blocks, {}, [](const Sizes& b) { return std::abs(std::log2(b[0] * b[1] * b[2] / 256.0)); });
  return blocks;
}

// Dynamic shared memory usually goes with the block's size. It never shrinks, in case it does not.
LaunchShape with_block(const LaunchShape& original, const Sizes& block) {
  LaunchShape shape{original.grid, block};
  const double growth = std::max(1.0, 1.0 * shape.threads_in_block() / original.threads_in_block());
  shape.shared_bytes = static_cast<std::uint32_t>(std::ceil(original.shared_bytes * growth));
  return shape;
}

}  // namespace

std::vector<LaunchShape> candidate_shapes(const LaunchShape& original, const ShapeLimits& limits) {
  std::vector<LaunchShape> shapes;
  const auto add = [&](const LaunchShape& shape) {
    const bool fresh = shape != original && std::ranges::count(shapes, shape) == 0;
    if (fresh && shape.blocks() > 0 && shapes.size() < kMostShapes && limits.blocks_per_multiprocessor(shape) > 0) {
      shapes.push_back(shape);
    }
  };
  const bool one_axis = original.extent(1) == 1 && original.extent(2) == 1;
  const std::vector<Sizes> blocks = candidate_blocks(original, limits.largest_block);

  for (const Sizes& block : blocks) {
    LaunchShape covering = with_block(original, block);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t count = (original.extent(axis) + block[axis] - 1) / block[axis];
      covering.grid[axis] = count <= kLargestGrid[axis] ? static_cast<std::uint32_t>(count) : 0;
    }
    add(covering);
    if (!one_axis || !std::has_single_bit(block[0]) || block[0] < 128) continue;
    LaunchShape striding = covering;
    for (const std::uint32_t waves : {1, 2, 4, 8, 32}) {
      striding.grid[0] = waves * limits.multiprocessors * limits.blocks_per_multiprocessor(covering);
      add(striding);
    }
  }

  // These two kinds matter less, so they come last: the same grid, and more or fewer blocks on every axis.
  for (const Sizes& block : blocks) {
    if (block[1] == original.block[1] && block[2] == original.block[2]) add(with_block(original, block));
  }
  if (one_axis) return shapes;
  for (const double factor : {2.0, 4.0, 8.0, 0.5, 0.25}) {
    LaunchShape scaled = original;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double count = std::min(std::ceil(original.grid[axis] * factor), static_cast<double>(kLargestGrid[axis]));
      if (original.extent(axis) > 1) scaled.grid[axis] = static_cast<std::uint32_t>(count);
    }
    add(scaled);
  }
  return shapes;
}

}  // namespace kerntime::measure
