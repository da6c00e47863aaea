#include "measure/host_memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <string>

namespace kerntime::measure {
namespace {

constexpr std::uint64_t kGibibyte = 1 << 30;

std::uint64_t limit_with(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "host-memory-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const std::uint64_t limit = pinning_limit(root);
  remove_all(root);
  return limit;
}

std::string gibibytes(std::uint64_t count) { return std::to_string(count * kGibibyte); }

std::string meminfo(std::uint64_t available) {
  return "MemTotal: 999999999 kB\nMemAvailable: " + std::to_string(available << 20U) + " kB";
}

TEST(PinningLimit, IsAQuarterOfWhatIsAvailable) {
  EXPECT_EQ(limit_with({{"proc/meminfo", meminfo(12)}}), 3 * kGibibyte);
}

TEST(PinningLimit, HasACapOnALargeHostAndOnOneThatSaysNothing) {
  EXPECT_EQ(limit_with({{"proc/meminfo", meminfo(900)}}), 8 * kGibibyte);
  EXPECT_EQ(limit_with({}), 8 * kGibibyte);
}

TEST(PinningLimit, FollowsTheTightestGroupAboveTheProcessAndCountsItsFileCacheAsFree) {
  EXPECT_EQ(limit_with({{"proc/meminfo", meminfo(900)},
                        {"proc/self/cgroup", "0::/job/step"},
                        {"sys/fs/cgroup/job/step/memory.max", "max"},
                        {"sys/fs/cgroup/job/memory.max", gibibytes(16)},
                        {"sys/fs/cgroup/job/memory.current", gibibytes(12)},
                        {"sys/fs/cgroup/job/memory.stat", "anon 5\ninactive_file " + gibibytes(4)}}),
            2 * kGibibyte);
}

TEST(PinningLimit, FollowsAContainerThatSeesItsOwnVersion1GroupAsTheRoot) {
  EXPECT_EQ(limit_with({{"proc/meminfo", meminfo(900)},
                        {"proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", gibibytes(6)},
                        {"sys/fs/cgroup/memory/memory.usage_in_bytes", gibibytes(2)}}),
            kGibibyte);
}

}  // namespace
}  // namespace kerntime::measure
