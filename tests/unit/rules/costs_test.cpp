// The rules on costs, each beside the nearest program that must pass. tests/recorded has them on real runs.
#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kPageableRule = "pageable-copy", kSmallRule = "many-small-copies",
                           kSetUpRule = "setup-in-loop", kRecompileRule = "recompiled-in-loop",
                           kSerialRule = "default-stream-serialises";

void with_a_clock(Program& p, const Program::Body& body) {
  p.read_clock("auto start = now();");
  body();
  p.read_clock("report(now() - start);");
}

Step download_each_round(Program& p, int rounds, Location to, Time kernel = 100us) {
  const Location data = p.allocate();
  Step copy;
  for (int round = 0; round < rounds; ++round) {
    p.launch({.takes = kernel});
    copy = p.copy({to, data});
  }
  return copy;
}

TEST(PageableCopy, NeedsALoopAndPageableMemory) {
  for (const int rounds : {2, 10}) {
    for (const bool is_pinned : {false, true}) {
      Program p;
      const Step copy = download_each_round(p, rounds, is_pinned ? p.allocate(Memory::pinned) : kPageable);
      EXPECT_EQ(found(p, kPageableRule), rounds == 10 && !is_pinned ? certain_at(copy) : kNothing);
    }
  }
}

TEST(PageableCopy, IsSilentBelowATenth) {
  Program p;
  download_each_round(p, 10, kPageable, 5ms);
  EXPECT_EQ(found(p, kPageableRule), kNothing);
}

TEST(PageableCopy, IsSilentWhereTheCopyIsWhatIsTimed) {
  Program p;
  const Location data = p.allocate();
  for (int round = 0; round < 10; ++round) {
    p.launch({.takes = 10us});
    p.wait();
    with_a_clock(p, [&] { p.copy({kPageable, data}); });
  }
  EXPECT_EQ(found(p, kPageableRule), kNothing);
}

TEST(PageableCopy, IsSilentOutsideTheTimersOfAProgramThatHasThem) {
  Program p;
  download_each_round(p, 10, kPageable);
  with_a_clock(p, [&] { p.launch(), p.wait(); });
  EXPECT_EQ(found(p, kPageableRule), kNothing);
}

TEST(PageableCopy, ItsGainIsNotPassedOffAsPartOfAJointOne) {
  Program p;
  const Location data = p.allocate();
  for (int round = 0; round < 100; ++round) {
    p.launch({.takes = 10us});
    p.wait();
    p.work(100us);
    p.launch({.takes = 100us});
    p.copy({kPageable, data});
  }
  EXPECT_GT(only(p, kPageableRule).predicted_gain, 0ns);
  EXPECT_TRUE(only(p, "redundant-sync").predicted_gain);
  EXPECT_FALSE(p.results().predicted_gain);
}

TEST(ManySmallCopies, NeedsManyWithNoKernelBetween) {
  for (const auto& [count, between] : {std::pair(300, false), {100, false}, {300, true}}) {
    Program p;
    const Location data = p.allocate();
    Step copy;
    for (int round = 0; round < count; ++round) {
      copy = p.copy({data + 8ULL * round, kPageable, {}, 8});
      if (between) p.launch({.takes = 5us});
    }
    p.launch({.takes = 5us});
    p.wait();
    EXPECT_EQ(found(p, kSmallRule), count == 300 && !between ? certain_at(copy) : kNothing);
  }
}

TEST(SetupInLoop, NeedsTenRoundsThatFreeTheirMemory) {
  for (const auto& [rounds, frees] : {std::pair(10, true), {9, true}, {10, false}}) {
    Program p;
    for (int round = 0; round < rounds; ++round) {
      const Location scratch = p.allocate();
      p.work(100us);
      p[Step{CallId(p.trace().calls.size() - 1)}].exit += 100us;
      p.launch({.takes = 50us});
      p.copy({kPageable, scratch, {}, 8});
      if (frees) p.free(scratch);
    }
    EXPECT_EQ(found(p, kSetUpRule) != kNothing, rounds == 10 && frees);
  }
}

TEST(SetupInLoop, LeavesAFreeThatBlocksToHiddenSync) {
  Program p;
  for (int round = 0; round < 20; ++round) {
    const Location scratch = p.allocate();
    p.work(500us);
    p[Step{CallId(p.trace().calls.size() - 1)}].exit += 500us;
    p.launch();
    p.free(scratch);
  }
  EXPECT_NE(found(p, "hidden-sync"), kNothing);
  EXPECT_EQ(found(p, kSetUpRule), kNothing);
}

TEST(RecompiledInLoop, IsSilentWhereEachVersionRunsOften) {
  for (const int runs : {1, 10}) {
    Program p;
    Step load;
    for (int round = 0; round < 6; ++round) {
      load = p.other(CallKind::load_code, 50ms);
      for (int run = 0; run < runs; ++run) p.launch();
      p.wait();
    }
    EXPECT_EQ(found(p, kRecompileRule), runs == 1 ? certain_at(load) : kNothing);
  }
}

TEST(DefaultStreamSerialises, IsSilentWhereItMayOrderTheOthersOrTheyCouldNotOverlap) {
  enum : std::uint8_t { plain, shares, fills_the_gpu, non_blocking };
  for (const auto form : {plain, shares, fills_the_gpu, non_blocking}) {
    Program p;
    const Location count = p.allocate();
    std::vector<Location> data(6);
    for (Location& each : data) each = p.allocate();
    Step launch;
    for (const Location& each : data) {
      const StreamId stream = p.stream(form == non_blocking ? StreamKind::non_blocking : StreamKind::blocking);
      p.launch({.stream = stream, .arguments = {writes(each)}, .blocks = form == fills_the_gpu ? 4096U : 8U});
      launch = p.launch({.takes = 2us, .arguments = {writes(form == shares ? each : count)}, .blocks = 1});
    }
    p.wait();
    EXPECT_EQ(found(p, kSerialRule), form == plain ? likely_at(launch) : kNothing) << form;
  }
}

TEST(DefaultStreamSerialises, HoldsForAMemsetBetweenKernelsOnPartsOfOneArray) {
  enum : std::uint8_t { plain, same_part, clears_the_array };
  for (const auto form : {plain, same_part, clears_the_array}) {
    Program p;
    const Location data = p.allocate();
    const Location counters = p.allocate();
    Step memset;
    for (std::uint64_t part = 0; part < 6; ++part) {
      memset = p.memset(form == clears_the_array ? data : counters);
      const Location own = data + (form == same_part ? 0 : part * kPage);
      p.launch({.stream = p.stream(StreamKind::blocking), .arguments = {writes(own)}, .blocks = 8});
    }
    p.wait();
    EXPECT_EQ(found(p, kSerialRule), form == plain ? likely_at(memset) : kNothing) << form;
  }
}

}  // namespace
}  // namespace kerntime::test
