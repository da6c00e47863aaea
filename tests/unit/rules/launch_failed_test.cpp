#include <gtest/gtest.h>

#include "base/names.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kLaunchFailed = "launch-failed";
constexpr std::int32_t kInvalidValue = 1, kIllegalAddress = 700;

TEST(LaunchFailed, HoldsAtTheLaunchAndNamesTheLimit) {
  Program p({.gpu_times = false});
  p.launch({.threads = 1024});
  const Step launch = p.launch({.threads = 2048, .result = kInvalidValue});
  EXPECT_EQ(found(p, kLaunchFailed), certain_at(launch));
  EXPECT_TRUE(contains(wording_of(only(p, kLaunchFailed)).fix, "1024"));
}

TEST(LaunchFailed, IsOneFindingForALoop) {
  Program p;
  for (int round = 0; round < 4; ++round) p.launch({.blocks = 0, .result = kInvalidValue});
  EXPECT_EQ(only(p, kLaunchFailed).count, 4U);
}

TEST(LaunchFailed, LeavesACrashToItsOwnRule) {
  Program p;
  p.launch();
  p.launch({.result = kIllegalAddress});
  EXPECT_EQ(found(p, kLaunchFailed), kNothing);
}

TEST(LaunchFailed, IsSilentForALibrarysTrialLaunchAndForOtherCallsErrors) {
  Program p;
  p.library("cublasSgemm_v2", [&] { p.launch({.result = kInvalidValue}); });
  p[p.memset(p.allocate())].result = kInvalidValue;
  EXPECT_EQ(found(p, kLaunchFailed), kNothing);
}

}  // namespace
}  // namespace kerntime::test
