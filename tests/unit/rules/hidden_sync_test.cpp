#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kHidden = "hidden-sync";

Step free_after_each_launch(Program& p, int rounds, Time pause = 0ns) {
  Step free;
  for (int round = 0; round < rounds; ++round) {
    const Location scratch = p.allocate();
    p.launch();
    p.work(pause);
    free = p.free(scratch);
  }
  return free;
}

TEST(HiddenSync, HoldsForAFreeThatBlocksThreeTimesButNotTwice) {
  for (const int rounds : {2, 3}) {
    Program p;
    const Step free = free_after_each_launch(p, rounds);
    EXPECT_EQ(found(p, kHidden), rounds == 3 ? certain_at(free) : kNothing);
  }
}

TEST(HiddenSync, IsSilentIfTheWorkHadFinished) {
  Program p;
  free_after_each_launch(p, 5, 2ms);
  EXPECT_EQ(found(p, kHidden), kNothing);
}

TEST(HiddenSync, IsNotGuessedWithoutGpuTimes) {
  Program p({.gpu_times = false});
  free_after_each_launch(p, 5);
  EXPECT_EQ(found(p, kHidden), kNothing);
}

TEST(HiddenSync, HoldsForAnAsynchronousCopyButNotAPlainOne) {
  for (const bool async : {true, false}) {
    Program p;
    const Location data = p.allocate();
    Step copy;
    for (int round = 0; round < 5; ++round) {
      p.launch();
      copy = async ? p.copy_async({kPageable, data}) : p.copy({kPageable, data});
    }
    EXPECT_EQ(found(p, kHidden), async ? certain_at(copy) : kNothing);
  }
}

TEST(HiddenSync, HoldsAtTheUsersCallToThrustUnlessATimerNeedsIt) {
  for (const bool timed : {false, true}) {
    Program p;
    const auto transform = [&] {
      p.launch();
      p.wait_for(p.legacy());
    };
    Step call;
    for (int round = 0; round < 5; ++round) {
      if (timed) p.read_clock("auto start = now();");
      call = p.library("thrust::transform()", transform);
      if (timed) p.read_clock("report(now() - start);");
    }
    EXPECT_EQ(found(p, kHidden), timed ? kNothing : certain_at(call));
  }
}

TEST(HiddenSync, HoldsInALoopWhoseLastRunEndsATimer) {
  Program p;
  p.read_clock("auto start = now();");
  const Step free = free_after_each_launch(p, 8);
  p.read_clock("report(now() - start);");
  EXPECT_EQ(found(p, kHidden), certain_at(free));
}

TEST(HiddenSync, HoldsInALoopInsideATimerThatHasItsOwnWait) {
  Program p;
  p.read_clock("auto start = now();");
  const Step free = free_after_each_launch(p, 5);
  p.wait();
  p.read_clock("report(now() - start);");
  EXPECT_EQ(found(p, kHidden), certain_at(free));
}

TEST(HiddenSync, OneLibraryCallThatWaitsManyTimesIsOneRun) {
  Program p;
  p.library("thrust::sort()", [&] {
    for (int pass = 0; pass < 5; ++pass) {
      p.launch();
      p.wait_for(p.legacy());
    }
    p.other(CallKind::other);
  });
  EXPECT_EQ(found(p, kHidden), kNothing);
}

TEST(HiddenSync, IsSilentForALibraryThatWaitsOnlyInItsFirstRun) {
  for (const int searching_runs : {1, 3}) {
    Program p;
    Step call;
    for (int run = 0; run < 20; ++run) {
      call = p.library("some::convolve()", [&] {
        for (int variant = 0; variant < 5 && run < searching_runs; ++variant) {
          p.launch();
          p.wait_for(p.legacy());
        }
        p.launch();
      });
    }
    EXPECT_EQ(found(p, kHidden), searching_runs == 3 ? certain_at(call) : kNothing);
  }
}

TEST(HiddenSync, IsSilentForALibrarysPlainCopyAndForCudnnsSearch) {
  for (const auto& [function, is_hidden] : {std::pair{"cublasSetVector", false},
                                            {"cublasGetMatrix_64", false},
                                            {"cudnnFindConvolutionForwardAlgorithm", false},
                                            {"cublasSetVectorAsync", true},
                                            {"cublasSdot_v2", true}}) {
    Program p;
    const Location data = p.allocate();
    Step call;
    for (int round = 0; round < 5; ++round) {
      p.launch();
      call = p.library(function, [&] { p.copy({data, kPageable}); });
    }
    EXPECT_EQ(found(p, kHidden), is_hidden ? certain_at(call) : kNothing) << function;
  }
}

TEST(HiddenSync, IsSilentForASlowFreeWhileAnotherGpusKernelHappensToEnd) {
  Program p;
  for (int round = 0; round < 5; ++round) {
    p.set_device(1);
    p.launch({.takes = 200us});
    p.set_device(0);
    p.other(CallKind::free, 300us);
  }
  EXPECT_EQ(found(p, kHidden), kNothing);
}

}  // namespace
}  // namespace kerntime::test
