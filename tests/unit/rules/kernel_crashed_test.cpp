#include <gtest/gtest.h>

#include "base/names.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kKernelCrashed = "kernel-crashed";
constexpr Result kFault = 700;

TEST(KernelCrashed, IsAtTheOnlyLaunchSinceTheLastGoodWait) {
  Program p({.gpu_times = false});
  p.launch();
  p.wait();
  const Step launch = p.launch();
  p[p.wait()].result = kFault;
  p.launch({.result = kFault});
  EXPECT_EQ(found(p, kKernelCrashed), certain_at(launch));
  EXPECT_TRUE(contains(wording_of(only(p, kKernelCrashed)).detail, "illegal address"));
  EXPECT_FALSE(contains(wording_of(only(p, kKernelCrashed)).message, "or a later"));
}

TEST(KernelCrashed, IsAtTheFirstThatMayBeItAndListsTheOthers) {
  Program p({.gpu_times = false});
  const Step first = p.launch();
  const Step second = p.launch();
  p[p.wait()].result = kFault;
  EXPECT_EQ(found(p, kKernelCrashed), certain_at(first));
  EXPECT_TRUE(contains(wording_of(only(p, kKernelCrashed)).message, "or a later kernel"));
  EXPECT_TRUE(contains(wording_of(only(p, kKernelCrashed)).detail, "launched at line " + std::to_string(second.line)));
}

TEST(KernelCrashed, IsNotAKernelThatWasSeenToEnd) {
  Program p;
  p.launch();
  const Step crashed = p.launch();
  p[p.wait()].result = kFault;
  Trace trace = p.trace();
  trace.activities.pop_back();
  EXPECT_EQ(results_of({trace}).findings.at(0).place.stack.at(0).line, crashed.line);
}

TEST(KernelCrashed, IsTheLaunchThatReportsItWhereLaunchesBlock) {
  Program p({.gpu_times = false});
  p.notice(NoticeKind::launch_blocking);
  p.launch();
  const Step crashed = p.launch({.result = kFault});
  EXPECT_EQ(found(p, kKernelCrashed), certain_at(crashed));
}

TEST(KernelCrashed, IsSilentForOtherErrors) {
  Program p;
  p.launch();
  p[p.wait()].result = 1;
  EXPECT_EQ(found(p, kKernelCrashed), kNothing);
}

}  // namespace
}  // namespace kerntime::test
