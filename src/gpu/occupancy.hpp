// How many of a kernel's blocks a multiprocessor holds at once, and what follows from that.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "gpu/cards.hpp"

namespace kerntime::gpu {

struct KernelNeeds {
  int registers = 0;  // for each thread; 0 if unknown, which then limits nothing
  int shared_bytes = 0;
  int largest_block = kMostThreadsInBlock;  // its launch bounds
};

enum class Limiter : std::uint8_t { threads, blocks, registers, shared_memory };
std::string_view name_of(Limiter limiter);

struct Residency {
  int blocks = 0;  // 0 if one block cannot run
  Limiter limiter = Limiter::threads;
};
Residency residency_of(const Architecture& on, const KernelNeeds& needs, int block);

// The limit that such a block breaks, in words, or nothing.
std::string why_impossible(const Architecture& on, const KernelNeeds& needs, int block);

// The same for the axes of a block or a grid.
using Sizes = std::array<std::int64_t, 3>;
std::string why_impossible_shape(const Architecture& on, const Sizes& sizes, bool of_grid);

struct Occupancy {
  int block = 0, blocks_per_sm = 0;
  double occupancy = 0;  // resident warps, as a share of the most there can be
  Limiter limiter = Limiter::threads;
  std::optional<double> waves, tail;  // the tail is how full the last wave is
  int suggested_block = 0;            // the largest of best occupancy
  std::optional<int> suggested_grid;  // one wave of it
};

// With no block, it takes the suggested one. Throws an Error that names the limit if the block cannot run.
Occupancy occupancy_of(const Card& card, const KernelNeeds& needs, std::optional<int> block,
                       std::optional<std::int64_t> grid = {});

}  // namespace kerntime::gpu
