#include "gpu/occupancy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.hpp"

namespace kerntime::gpu {
namespace {

int rounded_up(int value, int unit) { return (value + unit - 1) / unit * unit; }
int warps_in(int block) { return rounded_up(block, kWarp) / kWarp; }
int registers_of_warp(const Architecture& on, const KernelNeeds& needs) {
  return rounded_up(needs.registers * kWarp, on.register_unit);
}

// The driver checks a block as if it had a warp on every scheduler, and refuses on 6.0 what 6.1 could not run.
int registers_of_block(const Architecture& on, const KernelNeeds& needs, int block) {
  return registers_of_warp(on, needs) * rounded_up(warps_in(block), on.major == 6 ? 4 : on.schedulers);
}

}  // namespace

std::string_view name_of(Limiter limiter) {
  constexpr std::array kNames = {"threads", "blocks", "registers", "shared memory"};
  return kNames.at(static_cast<std::size_t>(limiter));
}

std::string why_impossible(const Architecture& on, const KernelNeeds& needs, int block) {
  const auto beyond = [&](int asked, std::string_view what, int limit) {
    return fmt::format("{} {} is beyond the limit of {} on compute capability {}", asked, what, limit, on.capability());
  };
  if (block > kMostThreadsInBlock) return beyond(block, "threads in a block", kMostThreadsInBlock);
  if (block > needs.largest_block)
    return fmt::format("its launch bounds limit a block to {} threads", needs.largest_block);
  if (needs.registers > on.registers_per_thread)
    return beyond(needs.registers, "registers for a thread", on.registers_per_thread);
  if (needs.shared_bytes > on.shared_per_block)
    return beyond(needs.shared_bytes, "bytes of shared memory in a block", on.shared_per_block);
  const int registers = registers_of_block(on, needs, block);
  return registers > on.registers_per_block
             ? beyond(registers, fmt::format("registers for a block of {}", block), on.registers_per_block)
             : "";
}

Residency residency_of(const Architecture& on, const KernelNeeds& needs, int block) {
  const int warps = warps_in(block);
  if (warps <= 0 || !why_impossible(on, needs, block).empty()) return {};
  const int registers = registers_of_warp(on, needs);
  const int shared = rounded_up(needs.shared_bytes + on.reserved_shared, on.shared_unit);
  const std::array limits = {
      on.threads / kWarp / warps, on.blocks,
      registers != 0 ? on.registers / on.schedulers / registers * on.schedulers / warps : INT_MAX,
      shared != 0 ? on.shared_bytes / shared : INT_MAX};
  const auto* tightest = std::ranges::min_element(limits);
  if (*tightest * warps * kWarp <
      on.threads) {  // on a tie that costs occupancy, name what the kernel could use less of
    if (const auto* own = std::find(limits.begin() + 2, limits.end(), *tightest); own != limits.end()) tightest = own;
  }
  return {*tightest, static_cast<Limiter>(tightest - limits.begin())};
}

std::string why_impossible_shape(const Architecture& on, const Sizes& sizes, bool of_grid) {
  std::array limits = of_grid ? measure::kLargestGrid : measure::kLargestBlock;
  if (of_grid && on.major < 3) limits[0] = limits[1];
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] <= limits[axis]) continue;
    return fmt::format("a {} of {} along {} is beyond the limit of {} on compute capability {}",
                       of_grid ? "grid" : "block", sizes[axis], "xyz"[axis], limits[axis], on.capability());
  }
  return "";
}

Occupancy occupancy_of(const Card& card, const KernelNeeds& needs, std::optional<int> block,
                       std::optional<std::int64_t> grid) {
  const Architecture& on = card.architecture;
  if (const std::string why = why_impossible(on, needs, block.value_or(1)); !why.empty())
    throw Error("this block cannot run: " + why);

  Occupancy result;
  int most_threads = 0;
  for (int whole = rounded_up(std::min(needs.largest_block, kMostThreadsInBlock), kWarp); whole > 0; whole -= kWarp) {
    const int size = std::min(whole, needs.largest_block);
    const int blocks = residency_of(on, needs, size).blocks;
    if (blocks * size <= most_threads) continue;
    most_threads = blocks * size;
    result.suggested_block = size;
    if (card.multiprocessors != 0) result.suggested_grid = blocks * card.multiprocessors;
  }

  result.block = block.value_or(result.suggested_block);
  const Residency residency = residency_of(on, needs, result.block);
  result.blocks_per_sm = residency.blocks;
  result.limiter = residency.limiter;
  result.occupancy = 1.0 * residency.blocks * warps_in(result.block) * kWarp / on.threads;
  if (const std::int64_t wave = std::int64_t{residency.blocks} * card.multiprocessors; grid && wave != 0) {
    result.waves = static_cast<double>(*grid) / static_cast<double>(wave);
    result.tail = static_cast<double>((*grid - 1) % wave + 1) / static_cast<double>(wave);
  }
  return result;
}

}  // namespace kerntime::gpu
