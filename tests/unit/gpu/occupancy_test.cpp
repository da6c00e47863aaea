#include "gpu/occupancy.hpp"

#include <gtest/gtest.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace kerntime::gpu {
namespace {

TEST(Occupancy, OnFermiFollowsItsOwnRegisterRules) {
  const Architecture& fermi = architecture_of(2, 0);
  EXPECT_EQ(residency_of(fermi, {20}, 256).blocks, 6);  // 640 registers a warp: 50 warps fit, and 48 may run
  EXPECT_EQ(residency_of(fermi, {21}, 256).blocks, 5);  // 704: 46 warps
  EXPECT_EQ(residency_of(fermi, {21}, 256).limiter, Limiter::registers);
  EXPECT_EQ(residency_of(fermi, {}, 64).limiter, Limiter::blocks);
  EXPECT_EQ(residency_of(fermi, {0, 12'289}, 128).blocks, 3);
  EXPECT_EQ(residency_of(fermi, {63}, 1024).blocks, 0);
}

TEST(Occupancy, HasATailOfWhatTheLastWaveHolds) {
  EXPECT_EQ(occupancy_of(card_named("h100"), {}, 1024, 264).tail, 1.0);
  EXPECT_EQ(occupancy_of(card_named("h100"), {}, 1024, 330).tail, 0.25);
  EXPECT_EQ(occupancy_of(card_named("sm_90"), {}, 1024, 330).waves, std::nullopt);
}

#if __has_include(<cuda_occupancy.h>)
// The toolkit's calculator, which is given each architecture's sizes and knows the rules itself.
class Toolkit {
 public:
  Toolkit(const Architecture& on, const KernelNeeds& needs) : shared_(static_cast<std::size_t>(needs.shared_bytes)) {
    device_.computeMajor = on.major;
    device_.computeMinor = on.minor;
    device_.maxThreadsPerBlock = kMostThreadsInBlock;
    device_.maxThreadsPerMultiprocessor = on.threads;
    device_.regsPerBlock = on.registers_per_block;
    device_.regsPerMultiprocessor = on.registers;
    device_.warpSize = kWarp;
    device_.sharedMemPerBlock = 48 << 10;
    device_.sharedMemPerMultiprocessor = static_cast<std::size_t>(on.shared_bytes);
    device_.numSms = 7;
    device_.sharedMemPerBlockOptin = static_cast<std::size_t>(on.shared_per_block);
    device_.reservedSharedMemPerBlock = static_cast<std::size_t>(on.reserved_shared);
    kernel_.maxThreadsPerBlock = needs.largest_block;
    kernel_.numRegs = needs.registers;
    kernel_.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel_.maxDynamicSharedSizeBytes = device_.sharedMemPerBlockOptin;
  }

  // Negative if this toolkit does not know the architecture.
  [[nodiscard]] int blocks(int block) const {
    cudaOccResult result{};
    const bool known = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device_, &kernel_, &state_, block, shared_) ==
                       CUDA_OCC_SUCCESS;
    return known ? result.activeBlocksPerMultiprocessor : -1;
  }

  [[nodiscard]] std::pair<int, int> suggestion() const {
    std::pair<int, int> grid_and_block;
    cudaOccMaxPotentialOccupancyBlockSize(&grid_and_block.first, &grid_and_block.second, &device_, &kernel_, &state_,
                                          shared_);
    return grid_and_block;
  }

 private:
  cudaOccDeviceProp device_;
  cudaOccFuncAttributes kernel_;
  cudaOccDeviceState state_;
  std::size_t shared_;
};

std::vector<Architecture> known_to_toolkit() {
  std::vector<Architecture> known;
  for (const Architecture& on : architectures()) {
    if (Toolkit(on, {}).blocks(32) > 0) known.push_back(on);
  }
  EXPECT_GE(known.size(), 18U);
  return known;
}

TEST(Occupancy, AgreesWithTheToolkitForEveryBlockAndRegisterCount) {
  for (const Architecture& on : known_to_toolkit()) {
    for (int registers = 0; registers <= on.registers_per_thread; ++registers) {
      const Toolkit toolkit(on, {registers});
      for (int block = 1; block <= kMostThreadsInBlock + 1; ++block) {
        ASSERT_EQ(residency_of(on, {registers}, block).blocks, toolkit.blocks(block))
            << on.capability() << " " << registers << " " << block;
      }
    }
  }
}

TEST(Occupancy, AgreesWithTheToolkitForEverySizeOfSharedMemory) {
  for (const Architecture& on : known_to_toolkit()) {
    for (int shared = 0; shared <= on.shared_per_block + 1; ++shared) {
      ASSERT_EQ(residency_of(on, {0, shared}, 32).blocks, Toolkit(on, {0, shared}).blocks(32))
          << on.capability() << " " << shared;
    }
  }
}

TEST(Occupancy, SuggestsWhatTheToolkitSuggests) {
  for (const Architecture& on : known_to_toolkit()) {
    for (int registers = 0; registers <= on.registers_per_thread; ++registers) {
      for (const KernelNeeds& needs : {KernelNeeds{registers}, {registers, 20'000}, {registers, 5000, 200}}) {
        const Occupancy ours = occupancy_of({"", on, 7}, needs, {});
        ASSERT_EQ(std::pair(ours.suggested_grid.value_or(0), ours.suggested_block), Toolkit(on, needs).suggestion())
            << on.capability() << " " << registers;
      }
    }
  }
}
#endif

}  // namespace
}  // namespace kerntime::gpu
